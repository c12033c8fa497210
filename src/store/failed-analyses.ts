/** The traces whose analysis failed, each with the time of its next try. */
import type { Database } from "./database.ts";
import { inGroups } from "./records.ts";

const FIRST_DELAY_SECONDS = 5;
const MAX_DELAY_SECONDS = 3600;
const MAX_RETRIES_PER_SWEEP = 1000;

export interface FailedAnalysis {
  traceId: string;
  /** The version of its row. A failure that is recorded later has a higher one. */
  version: number;
}

/** Each further failure of a trace doubles the delay before its next try. */
export async function recordFailedAnalyses(database: Database, all: string[]): Promise<void> {
  for (const traceIds of inGroups(all)) {
    await database.command(
      `INSERT INTO failed_analyses (trace_id, version, is_deleted, failures, retry_at)
       SELECT
         trace_id,
         toUnixTimestamp64Micro(now64(6)),
         0,
         sum(earlier) + 1,
         now() + toUInt32(least({first:UInt32} * exp2(least(sum(earlier), 30)), {max:UInt32}))
       FROM (
         SELECT arrayJoin({traceIds:Array(String)}) AS trace_id, toUInt32(0) AS earlier
         UNION ALL
         SELECT trace_id, failures FROM failed_analyses FINAL WHERE trace_id IN {traceIds:Array(String)}
       )
       GROUP BY trace_id`,
      { traceIds, first: FIRST_DELAY_SECONDS, max: MAX_DELAY_SECONDS },
    );
  }
}

/** Returns the failures whose next try is due, or with `all` also those that are not due yet. */
export function dueFailedAnalyses(database: Database, all: boolean): Promise<FailedAnalysis[]> {
  return database.rows(
    `SELECT trace_id AS traceId, version
     FROM failed_analyses FINAL
     WHERE {all:Bool} OR retry_at <= now()
     ORDER BY retry_at
     LIMIT {limit:UInt32}`,
    { all, limit: MAX_RETRIES_PER_SWEEP },
  );
}

export const hasFailedAnalyses = async (database: Database): Promise<boolean> =>
  (await database.rows("SELECT 1 FROM failed_analyses FINAL LIMIT 1")).length > 0;

/** Removes these rows. A failure that was recorded since they were read stays. */
export async function clearFailedAnalyses(database: Database, failures: FailedAnalysis[]): Promise<void> {
  if (failures.length === 0) return;
  await database.command(
    `INSERT INTO failed_analyses (trace_id, version, is_deleted, retry_at)
     SELECT trace_id, version + 1, 1, now()
     FROM system.one
     ARRAY JOIN {traceIds:Array(String)} AS trace_id, {versions:Array(UInt64)} AS version`,
    { traceIds: failures.map(({ traceId }) => traceId), versions: failures.map(({ version }) => version) },
  );
}
