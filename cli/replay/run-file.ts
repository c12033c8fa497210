import { UserError } from "../../src/input/errors.ts";
import type { TelemetryRecord } from "../../src/otlp/record.ts";
import { entriesOf } from "../import/file-entries.ts";

/** Reads an exported run. Unlike an import it throws at the first error, because part of a run cannot be replayed. */
export async function recordsIn(name: string, chunks: AsyncIterable<Buffer>): Promise<TelemetryRecord[]> {
  const found: TelemetryRecord[][] = [];
  for await (const { place, records, problem } of entriesOf(chunks)) {
    if (problem) throw new UserError(`${[name, place].filter(Boolean).join(", ")}: ${problem}`);
    found.push(records);
  }
  if (found.length === 0) throw new UserError(`${name}: the file is empty`);
  return found.flat();
}
