import type { Run } from "../../src/runs/run.ts";
import type { StoredTrace } from "../../src/store/records.ts";
import type { RowKey } from "../../src/store/runs.ts";

const HOUR_MS = 3_600_000;
const hourOf = (ms: number): number => Math.floor(ms / HOUR_MS);

/** Equal for two rows of a trace of which one replaces the other. */
export const sortKey = (runId: string, startedAt: number): string => `${hourOf(startedAt)} ${runId}`;

/**
 * Where an earlier analysis may have written rows for this trace. A run is stored under the hour of its start, which a
 * late span can move, and a late span can also move steps to another run. The usual places are worked out rather than
 * looked up, because another collector's row may not be visible yet.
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

  const places: RowKey[] = [];
  for (const hour of hours) {
    const add = (runId: string) => places.push({ runId, traceId: trace.id, startedAt: hour * HOUR_MS });
    add(trace.id);
    for (const run of runs) if (hour >= hourOf(run.startedAt) && hour <= hourOf(run.endedAt)) add(run.id);
  }
  return places;
}
