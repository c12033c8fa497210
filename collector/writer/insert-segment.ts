import type { Logger } from "pino";
import { type Database, isBadData } from "../../src/store/database.ts";
import { insertRecords } from "../../src/store/records.ts";
import type { Metrics } from "../runtime/metrics.ts";
import { type EncodedBatch, insertOf, parseBatch } from "../spool/encoded-batch.ts";
import type { Segment, Spool } from "../spool/spool.ts";

interface Parts {
  spool: Spool;
  database: Database;
  metrics: Metrics;
  log: Logger;
}

/**
 * Inserts a segment's records and returns the parcels that ClickHouse now has, which lie in `room` if they fit.
 * Repeating it does no harm.
 */
export async function insertSegment(
  segment: Segment,
  room: Buffer,
  { spool, database, metrics, log }: Parts,
): Promise<EncodedBatch[]> {
  const { payloads, damagedBytes } = await spool.read(segment, room);
  if (damagedBytes > 0) {
    metrics.damagedBytes.inc(damagedBytes);
    log.warn(`skipped ${damagedBytes} damaged bytes of ${segment.name}, such as a crash in mid-write leaves`);
  }

  const stored: EncodedBatch[] = [];
  const refused: Buffer[] = [];
  let reason = "";
  // Halving finds the requests that ClickHouse refuses, and stores all the others.
  const insert = async (group: Buffer[]): Promise<void> => {
    const parcels = group.map(parseBatch);
    try {
      if (recordsIn(parcels) > 0) await insertRecords(database, insertOf(parcels));
      for (const parcel of parcels) stored.push(parcel);
    } catch (error) {
      if (!isBadData(error)) throw error;
      if (group.length > 1) {
        await insert(group.slice(0, group.length >> 1));
        await insert(group.slice(group.length >> 1));
      } else {
        refused.push(...group);
        // Its message can quote the data.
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
  return stored;
}

const recordsIn = (parcels: EncodedBatch[]): number =>
  parcels.reduce((sum, parcel) => sum + parcel.manifest.records, 0);
