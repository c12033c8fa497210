/**
 * A batch summary is what the analysis needs to know about the records of one request. It is kept as bytes, which cost
 * the garbage collector nothing. Its layout is part of the spool's format.
 */
import type { ReceivedRecord } from "./record-block.ts";
import type { RecordSummary } from "./records.ts";
import type { RowReader } from "./row-binary/reader.ts";
import type { RowWriter } from "./row-binary/writer.ts";

export interface BatchSummary {
  /** One for each record, as `writeEntry` has it. */
  entries: Buffer;
  /** The same records' observations, as RowBinary strings. */
  observations: Buffer;
}

export function writeEntry(entries: RowWriter, received: ReceivedRecord, reader: number): void {
  const { record } = received;
  entries.text(received.traceId);
  entries.float64(received.receivedAt);
  entries.text(received.recordId);
  entries.float64(Number(record.signal === "span" ? record.startNs : record.timeNs) / 1e6);
  entries.uint32(reader);
}

/** Moves past an entry, and returns its trace's id. */
export function skipEntry(entries: RowReader): string {
  const traceId = entries.string();
  entries.skip(8);
  entries.skip(entries.size() + 8 + 4);
  return traceId;
}

export function readEntry(entries: RowReader, traceId: string, observation: string): RecordSummary {
  entries.skip(entries.size());
  const receivedAt = entries.float64();
  const recordId = entries.string();
  const startedAt = entries.float64();
  return { traceId, recordId, startedAt, receivedAt, attached: false, reader: entries.uint32(), observation };
}
