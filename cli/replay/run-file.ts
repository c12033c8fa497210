/** A run as a file: OTLP JSON Lines, with a record to a line so that a diff shows which step changed. */

import { UserError } from "../../src/input/errors.ts";
import { encodeJson } from "../../src/otlp/encode-json.ts";
import type { TelemetryRecord } from "../../src/otlp/record.ts";
import { entriesOf } from "../import/file-entries.ts";

export interface ExportedRun {
  run_id: string;
  /** OTLP JSON export requests. */
  requests: object[];
}

const timeOf = (record: TelemetryRecord): bigint => (record.signal === "span" ? record.startNs : record.timeNs);

export const requestsOf = (records: TelemetryRecord[]): object[] =>
  records
    .toSorted((a, b) => Number(timeOf(a) - timeOf(b)))
    .map((record) => JSON.parse(encodeJson(record.signal, [record])));

/** Unlike an import, a replay can do nothing with the good part of a damaged file. */
export async function recordsIn(name: string, chunks: AsyncIterable<Buffer>): Promise<TelemetryRecord[]> {
  const found: TelemetryRecord[][] = [];
  for await (const { place, records, problem } of entriesOf(chunks)) {
    if (problem) throw new UserError(`${[name, place].filter(Boolean).join(", ")}: ${problem}`);
    found.push(records);
  }
  if (found.length === 0) throw new UserError(`${name}: there is nothing in it`);
  return found.flat();
}
