import { endOf } from "./ending.ts";
import type { Step } from "./step.ts";

/** Spans start on whole milliseconds, so an immediate retry can seem to begin before the failed call ended. */
const CLOCK_TOLERANCE_MS = 2;

/**
 * The time from each failed model call to the next one under the same parent: the failure itself and the wait after it.
 * A failure that nothing followed was not retried, and time in which several retries overlap counts once.
 */
export function retryMs(steps: Step[]): number {
  if (!steps.some((step) => step.error)) return 0;
  const failures = new Map<string, Step>();
  const intervals: [from: number, to: number][] = [];
  for (const step of steps) {
    if (step.kind === "tool") failures.delete(step.parentId);
    if (step.kind !== "model" || step.durationMs === null) continue;
    const failure = failures.get(step.parentId);
    if (failure && step.startedAt < endOf(failure) - CLOCK_TOLERANCE_MS) continue;
    if (failure) intervals.push([failure.startedAt, step.startedAt]);
    if (step.error) failures.set(step.parentId, step);
    else failures.delete(step.parentId);
  }

  let total = 0;
  let covered = 0;
  for (const [from, to] of intervals.sort(([a], [b]) => a - b)) {
    total += Math.max(0, to - Math.max(from, covered));
    covered = Math.max(covered, to);
  }
  return total;
}
