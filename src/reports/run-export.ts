/** An exported run is OTLP JSON Lines with one record on each line, so that a diff shows which step changed. */
import { encodeJson } from "../otlp/encode-json.ts";
import type { TelemetryRecord } from "../otlp/record.ts";

export interface ExportedRun {
  run_id: string;
  /** OTLP JSON export requests. */
  requests: Record<string, unknown>[];
}

const timeOf = (record: TelemetryRecord): bigint => (record.signal === "span" ? record.startNs : record.timeNs);

export const requestsOf = (records: TelemetryRecord[]): Record<string, unknown>[] =>
  records
    .toSorted((a, b) => Number(timeOf(a) - timeOf(b)))
    .map((record) => JSON.parse(encodeJson(record.signal, [record])));
