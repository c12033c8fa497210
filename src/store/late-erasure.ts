/** Deletes the records that arrived after their run was erased. The analysis finds them, and keeps them out of runs. */
import type { Database } from "./database.ts";
import { type AffectedTrace, Eraser, eraseRuns, pendingOriginals } from "./erasure.ts";
import { lateRecordQueue } from "./erasure-log.ts";
import { inGroups } from "./records.ts";
import type { Storage } from "./storage.ts";
import { PENDING_TRACE } from "./views.ts";

/** Any collector may do this. An entry leaves the queue last, so an interrupted deletion is repeated. */
export async function eraseLateRecords(storage: Storage): Promise<void> {
  const database = await storage.database();
  const queue = lateRecordQueue(database);
  const entries = await queue.list();
  if (entries.length === 0) return;

  const traceIds = [...new Set(entries.map(({ value }) => value.traceId))];
  for (const group of inGroups(traceIds)) {
    const traces = group.map((traceId) => ({ traceId, runIds: [], shared: true }));
    const inGroup = new Set(group);
    const own = entries.flatMap(({ value }) => (inGroup.has(value.traceId) ? value : []));
    const late = [...new Set(own.flatMap(({ traceId, recordIds }) => recordIds.map((id) => traceId + id)))];
    const originals = await pendingOriginals(database, traces, late);
    const holders = originals.length > 0 ? [...group, PENDING_TRACE] : group;
    await storage.onEveryNode((node, layout) => new Eraser(node, layout).recordsIn(holders, [...late, ...originals]));
  }
  await eraseRuns(storage, await removedRuns(database, traceIds));
  await queue.write(new Map(entries.map(({ key }) => [key, null])), "collector");
}

/** The runs of these traces that the analysis has removed. Their rows are hidden, but still on the disk. */
async function removedRuns(database: Database, all: string[]): Promise<AffectedTrace[]> {
  const found: AffectedTrace[] = [];
  for (const traceIds of inGroups(all)) {
    const rows = await database.rows<AffectedTrace>(
      `SELECT trace_id AS traceId, groupUniqArray(run_id) AS runIds, true AS shared
       FROM stored_runs
       WHERE trace_id IN {traceIds:Array(String)} AND (trace_id, run_id) GLOBAL NOT IN (
         SELECT trace_id, run_id FROM stored_runs FINAL WHERE trace_id IN {traceIds:Array(String)})
       GROUP BY trace_id`,
      { traceIds },
    );
    found.push(...rows);
  }
  return found;
}
