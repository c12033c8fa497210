import type { JsonObject } from "../../../src/dialects/content/json.ts";
import { Batch } from "../../../src/otlp/batch.ts";
import type { TelemetryRecord } from "../../../src/otlp/record.ts";

export interface Reading {
  records: TelemetryRecord[];
  problem?: string;
  isTranscript?: boolean;
  /** The value was printed to a console, so the file may hold other output too. */
  isPrinted?: boolean;
  /** The value gives no record by itself, but is used by the format's `finish`. */
  isDeferred?: boolean;
}

export interface Format {
  /** Reads one JSON value or row of a table. The result is `undefined` if the value is not in this format. */
  read(value: JsonObject): Reading | undefined;
  /** The records that can be made only after every file has been read. */
  finish?(): Reading;
}

export function readingOf({ records, rejected, reasons }: Batch): Reading {
  const more = rejected > reasons.length ? [`and ${rejected - reasons.length} more`] : [];
  return { records, problem: [...reasons, ...more].join("; ") || undefined };
}

/** Reads a record from each item. An item that throws a `RecordError` does not affect the others. */
export function readEach<Item>(items: Item[], read: (item: Item) => TelemetryRecord): Reading {
  const batch = new Batch();
  for (const item of items) batch.add(() => read(item));
  return readingOf(batch);
}
