/**
 * Periodic jobs: closing quiet runs and retrying failed analyses. No new record prompts them, so they query for work.
 */
import type { Database } from "../../src/store/database.ts";
import { clearFailedAnalyses, dueFailedAnalyses } from "../../src/store/failed-analyses.ts";
import { inGroups } from "../../src/store/records.ts";
import { describeTraces, openRuns } from "../../src/store/runs.ts";
import type { Dispatcher } from "./dispatcher.ts";

/**
 * Closes the open runs that have received nothing since `quietSince`. With null, it closes every open run. A whole fleet
 * can go quiet at once, so each group is a pass of its own, and new runs are labelled between the groups.
 */
export async function closeQuietRuns(
  database: Database,
  dispatcher: Dispatcher,
  quietSince: number | null,
): Promise<void> {
  const open = await openRuns(database, quietSince);
  const jobs = open.map(({ traceId, runIds }) => ({ traceId, close: quietSince === null, change: { runIds } }));
  for (const group of inGroups(jobs)) await dispatcher.submit(group, () => {});
}

/** Analyses failed traces again, from their records as they were sent. With `all`, it does not wait for the back-off. */
export async function retryFailedTraces(database: Database, dispatcher: Dispatcher, all: boolean): Promise<void> {
  const failures = await dueFailedAnalyses(database, all);
  if (failures.length === 0) return;
  const traces = await describeTraces(
    database,
    failures.map(({ traceId }) => traceId),
  );
  const jobs = traces.map(({ traceId, closed, records }) => ({ traceId, close: closed, minRecords: records }));
  // A trace that fails again has a newer row by now, which this does not remove.
  const clear = (done: { traceId: string }[]) => {
    const traceIds = new Set(done.map(({ traceId }) => traceId));
    return clearFailedAnalyses(
      database,
      failures.filter(({ traceId }) => traceIds.has(traceId)),
    );
  };
  await dispatcher.submit(jobs, clear, true);
}
