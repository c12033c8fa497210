import { createReadStream } from "node:fs";
import { z } from "zod";
import { UserError } from "../../src/input/errors.ts";
import { parseFileValue } from "../../src/input/file-values.ts";
import { validationMessage } from "../../src/input/validation.ts";
import { casesOf, knownRunSchema, type TestCase } from "../../src/judge/scores.ts";
import { entriesOf } from "../import/file-entries.ts";
import type { Format } from "../import/formats/format.ts";
import { warn } from "../terminal.ts";

/** Reads transcripts with their truth, from any file that `runlight import` reads. A bad one is reported and left out. */
export async function readKnownRuns(path: string, limit: number): Promise<{ cases: TestCase[]; unreadable: number }> {
  const runs: TestCase[][] = [];
  const format: Format = {
    read(value) {
      try {
        if (runs.length < limit) runs.push(casesOf(parseFileValue(knownRunSchema, value)));
        return { records: [] };
      } catch (error) {
        throw error instanceof z.ZodError ? new Error(validationMessage(error)) : error;
      }
    },
  };
  let unreadable = 0;
  for await (const { place, problem } of entriesOf(createReadStream(path), [format])) {
    if (problem) {
      warn(`${path}${place && `, ${place}`}: ${problem}`);
      unreadable++;
    } else if (runs.length >= limit) break;
  }
  if (runs.length === 0) throw new UserError(`${path} holds no transcript with a truth`);
  return { cases: runs.flat(), unreadable };
}
