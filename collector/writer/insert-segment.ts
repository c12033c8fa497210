import type { Logger } from "pino";
import { isBadData } from "../../src/store/clickhouse-errors.ts";
import type { Database } from "../../src/store/database.ts";
import { insertRecords } from "../../src/store/records.ts";
import type { Metrics } from "../runtime/metrics.ts";
import { type EncodedBatch, insertOf, parseBatch } from "../spool/encoded-batch.ts";
import type { Segment, Spool } from "../spool/spool.ts";

interface Dependencies {
  spool: Spool;
  database: Database;
  /** Hears how many records were stored, and how many were set aside. */
  onInserted(stored: number, setAside: number): void;
  metrics: Metrics;
  log: Logger;
}

/**
 * Inserts a segment and returns the batches that ClickHouse now has, as slices of `buffer` if they fit. It is
 * idempotent.
 */
export async function insertSegment(
  segment: Segment,
  buffer: Buffer,
  { spool, database, onInserted, metrics, log }: Dependencies,
): Promise<EncodedBatch[]> {
  const { payloads, damagedBytes } = await spool.read(segment, buffer);
  if (damagedBytes > 0) {
    metrics.damagedBytes.inc(damagedBytes);
    log.warn(`skipped ${damagedBytes} damaged bytes of ${segment.name}, such as a crash in mid-write leaves`);
  }

  const stored: EncodedBatch[] = [];
  const refused: Buffer[] = [];
  let reason = "";
  // Splitting the insert in halves isolates the batches that ClickHouse rejects, and stores all the others.
  const insert = async (group: Buffer[]): Promise<void> => {
    const batches = group.map(parseBatch);
    try {
      if (recordsIn(batches) > 0) await insertRecords(database, insertOf(batches));
      for (const batch of batches) stored.push(batch);
    } catch (error) {
      if (!isBadData(error)) throw error;
      if (group.length > 1) {
        await insert(group.slice(0, group.length >> 1));
        await insert(group.slice(group.length >> 1));
      } else {
        refused.push(...group);
        // The error's message is not logged, because it can quote the data.
        reason = error.type ?? error.code;
      }
    }
  };
  await insert(payloads);

  if (refused.length > 0) {
    const path = await spool.setAside(segment, refused);
    const records = recordsIn(refused.map(parseBatch));
    metrics.setAside.inc(records);
    log.error(`ClickHouse refused ${records} records for good (${reason}); they are kept in ${path}`);
  }
  metrics.stored.inc(recordsIn(stored));
  onInserted(recordsIn(stored), recordsIn(refused.map(parseBatch)));
  return stored;
}

const recordsIn = (batches: EncodedBatch[]): number => batches.reduce((sum, batch) => sum + batch.manifest.records, 0);
