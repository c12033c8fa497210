/**
 * A language model's verdicts on sampled findings. `verdicts.csv` holds those on the current samples. When a detector
 * is changed because of what a sample showed, that sample's rows move to `tuning-verdicts.csv`, and their runs are not
 * drawn again for the label.
 */
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { z } from "zod";
import type { FindingId } from "./sample.ts";

export interface Verdict extends FindingId {
  verdict: "right" | "wrong";
}

const verdictSchema = z.strictObject({
  set: z.string(),
  run: z.string(),
  label: z.string(),
  step: z.string(),
  verdict: z.enum(["right", "wrong"]),
});

export const readVerdicts = (file: "verdicts.csv" | "tuning-verdicts.csv"): Verdict[] =>
  z.array(verdictSchema).parse(parse(readFileSync(new URL(file, import.meta.url)), { columns: true }));
