import type { Database } from "../../src/store/database.ts";
import { describeTraces } from "../../src/store/runs.ts";
import type { Dispatcher } from "./dispatcher.ts";

/** Analyses runs again, so that their rows agree with the stored reviews. A run whose spans have expired stays as it is. */
export async function applyReviews(
  database: Database,
  dispatcher: Dispatcher,
  runs: { traceId: string; runId: string }[],
): Promise<void> {
  const traces = await describeTraces(database, [...new Set(runs.map(({ traceId }) => traceId))]);
  await dispatcher.analyse(
    traces.map(({ traceId, closed, records }) => ({
      traceId,
      close: closed,
      minRecords: records,
      change: { runIds: runs.flatMap((run) => (run.traceId === traceId ? run.runId : [])) },
    })),
  );
}
