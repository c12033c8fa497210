import { crc32 } from "node:zlib";
import type { TelemetryRecord } from "../otlp/record.ts";
import type { Database, Insert } from "./database.ts";
import { RECORD_SELECTION, readRecord } from "./record-rows.ts";
import type { RowReader } from "./row-binary/reader.ts";
import { observationSize } from "./stored-observation.ts";

/** What the analysis needs of a record, without the record itself. Times are epoch milliseconds. */
export interface RecordSummary {
  traceId: string;
  recordId: string;
  startedAt: number;
  receivedAt: number;
  /** Sent outside its run's trace, as a late check is. */
  attached: boolean;
  /** 0 where the observation was not stored. */
  reader: number;
  /** `""` once the record's content has expired. */
  observation: string;
}

export interface StoredTrace {
  id: string;
  records: RecordSummary[];
  /** The trace exceeds the limits below, so its records were not loaded. */
  isLarge?: boolean;
}

/** A trace within both limits is loaded whole. A larger one is loaded run by run. */
export const MAX_SMALL_TRACE_RECORDS = 5000;
export const MAX_SMALL_TRACE_BYTES = 16 * 2 ** 20;
/** Ids travel in the URL, where ClickHouse allows 128 KB to a parameter. */
const IDS_PER_QUERY = 2000;

export function* inGroups<Item>(items: readonly Item[], size = IDS_PER_QUERY): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Splits items into groups that each fit into one query parameter. */
export function* inParameterSizedGroups<Item>(
  items: readonly Item[],
  textOf: (item: Item) => string,
): Generator<Item[]> {
  let group: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    group.push(item);
    // A quote becomes six bytes in the URL, and so may any byte.
    const text = textOf(item);
    bytes += (/^[\w:-]*$/.test(text) ? text.length + 2 : 6 * Buffer.byteLength(text)) + 9;
    if (bytes < 100_000) continue;
    yield group;
    group = [];
    bytes = 0;
  }
  if (group.length > 0) yield group;
}

export const insertRecords = (database: Database, insert: Insert): Promise<void> =>
  database.insert("stored_records", insert);

/** Identifies the set of a trace's stored rows without reading them. */
export interface TraceChecksum {
  rows: number;
  /** A checksum of their record ids and arrival times. */
  checksum: number;
}

export const checksumOf = (records: RecordSummary[]): number =>
  records.reduce((sum, { recordId, receivedAt }) => (sum + crc32(recordId) + receivedAt) % 2 ** 32, 0);

export async function loadChecksums(database: Database, traceIds: string[]): Promise<Map<string, TraceChecksum>> {
  const checksums = new Map<string, TraceChecksum>();
  if (traceIds.length === 0) return checksums;
  const batches = database.binaryRows(
    `SELECT trace_id, toUInt32(count()), toUInt32(sum(CRC32(record_id) + toUnixTimestamp64Milli(received_at)))
     FROM stored_records
     WHERE trace_id IN {traceIds:Array(String)}
     GROUP BY trace_id`,
    { traceIds },
    (row) => [row.string(), { rows: row.uint32(), checksum: row.uint32() }] as const,
  );
  for await (const batch of batches) for (const [traceId, checksum] of batch) checksums.set(traceId, checksum);
  return checksums;
}

const SUMMARY_COLUMNS = `
  trace_id, record_id,
  toUnixTimestamp64Micro(started_at) / 1000, toUnixTimestamp64Micro(received_at) / 1000,
  target != '', reader, observation`;

const readSummary = (row: RowReader): RecordSummary => ({
  traceId: row.string(),
  recordId: row.string(),
  startedAt: row.float64(),
  receivedAt: row.float64(),
  attached: row.uint8() === 1,
  reader: row.uint32(),
  observation: row.string(),
});

export const largeTrace = (id: string): StoredTrace => ({ id, records: [], isLarge: true });

/** Yields each trace that has records, one at a time. */
export async function* loadTraces(database: Database, traceIds: string[]): AsyncGenerator<StoredTrace> {
  if (traceIds.length === 0) return;
  const batches = database.binaryRows(
    `SELECT ${SUMMARY_COLUMNS}
     FROM stored_records FINAL
     PREWHERE trace_id IN {traceIds:Array(String)}
     ORDER BY trace_id, record_id
     LIMIT {limit:UInt32} BY trace_id`,
    { traceIds, limit: MAX_SMALL_TRACE_RECORDS + 1 },
    readSummary,
  );
  let trace: StoredTrace | undefined;
  let bytes = 0;
  for await (const batch of batches) {
    for (const record of batch) {
      if (record.traceId !== trace?.id) {
        if (trace) yield trace;
        trace = { id: record.traceId, records: [] };
        bytes = 0;
      }
      if (trace.isLarge) continue;
      bytes += observationSize(record);
      if (trace.records.push(record) > MAX_SMALL_TRACE_RECORDS || bytes > MAX_SMALL_TRACE_BYTES)
        trace = largeTrace(trace.id);
    }
  }
  if (trace) yield trace;
}

/** Loads some records of one trace, in the order of their ids. It returns `undefined` if they exceed `maxBytes`. */
export async function loadSummaries(
  database: Database,
  traceId: string,
  all: string[],
  maxBytes: number,
): Promise<RecordSummary[] | undefined> {
  const summaries: RecordSummary[] = [];
  let bytes = 0;
  // With sorted ids, each query reads a different range of the table.
  for (const recordIds of inGroups(all.toSorted())) {
    const batches = database.binaryRows(
      `SELECT ${SUMMARY_COLUMNS}
       FROM stored_records FINAL
       PREWHERE trace_id = {traceId:String} AND record_id IN {recordIds:Array(String)}
       ORDER BY record_id`,
      { traceId, recordIds },
      readSummary,
    );
    for await (const batch of batches) {
      for (const summary of batch) {
        bytes += observationSize(summary);
        if (bytes > maxBytes) return undefined;
        summaries.push(summary);
      }
    }
  }
  return summaries;
}

/** Yields each summary with the record as it was sent. */
export async function* loadRecords(
  database: Database,
  summaries: RecordSummary[],
): AsyncGenerator<[RecordSummary, TelemetryRecord]> {
  for (const group of inGroups(summaries)) {
    const wanted = new Map(group.map((summary) => [summary.traceId + summary.recordId, summary]));
    const batches = database.binaryRows(
      `SELECT record_id, ${RECORD_SELECTION}
       FROM stored_records FINAL
       PREWHERE trace_id IN {traceIds:Array(String)} AND record_id IN {recordIds:Array(String)}`,
      {
        traceIds: [...new Set(group.map((summary) => summary.traceId))],
        recordIds: group.map((summary) => summary.recordId),
      },
      (row) => ({ id: row.string(), record: readRecord(row) }),
    );
    for await (const batch of batches) {
      for (const { id, record } of batch) {
        const summary = wanted.get(record.traceId + id);
        if (summary) yield [summary, record];
      }
    }
  }
}
