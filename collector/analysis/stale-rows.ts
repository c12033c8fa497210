import type { Run } from "../../src/runs/run.ts";
import type { StoredTrace } from "../../src/store/records.ts";
import type { RowKey } from "../../src/store/runs.ts";

const HOUR_MS = 3_600_000;
const hourOf = (ms: number): number => Math.floor(ms / HOUR_MS);

/** Two rows of a trace replace each other if they have the same sort key. */
export const sortKey = (runId: string, startedAt: number): string => `${hourOf(startedAt)} ${runId}`;

/**
 * Returns the keys under which an earlier analysis may have stored this trace's runs. A late span can move a run's
 * start to another hour, or move steps to another run, and the old row then needs a tombstone. The keys are computed
 * instead of queried, because another collector's row may not be visible yet.
 */
export function likelyRowKeys(trace: StoredTrace, runs: Run[]): RowKey[] {
  if (runs.length === 0) return [];
  const hours = new Set<number>();
  const clockIsOff = runs.some((run) => run.flaws.includes("bad_time"));
  for (const record of trace.records) {
    if (!record.attached) hours.add(hourOf(record.startedAt));
    if (clockIsOff) hours.add(hourOf(record.receivedAt));
  }
  for (const run of runs) for (const step of run.steps) hours.add(hourOf(step.startedAt));

  const keys: RowKey[] = [];
  for (const hour of hours) {
    const add = (runId: string) => keys.push({ runId, traceId: trace.id, startedAt: hour * HOUR_MS });
    add(trace.id);
    for (const run of runs) if (hour >= hourOf(run.startedAt) && hour <= hourOf(run.endedAt)) add(run.id);
  }
  return keys;
}
