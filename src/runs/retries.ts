/** Spans start on whole milliseconds, so an immediate retry can seem to begin before the failed call ended. */
const CLOCK_TOLERANCE_MS = 2;

/** What is needed of a step, whether it was just assembled or read from its row. `error` is set if it failed. */
interface Attempt {
  kind: string;
  parentId: string;
  startedAt: number;
  durationMs: number | null;
  error: unknown;
}

/** Each failed model call with the next one under the same parent. A failure that nothing followed was not retried. */
export function retriesOf<Step extends Attempt>(steps: Step[]): [failure: Step, next: Step][] {
  const failures = new Map<string, Step>();
  const retries: [Step, Step][] = [];
  for (const step of steps) {
    if (step.kind === "tool") failures.delete(step.parentId);
    if (step.kind !== "model" || step.durationMs === null) continue;
    const failure = failures.get(step.parentId);
    if (failure && step.startedAt < failure.startedAt + (failure.durationMs ?? 0) - CLOCK_TOLERANCE_MS) continue;
    if (failure) retries.push([failure, step]);
    if (step.error) failures.set(step.parentId, step);
    else failures.delete(step.parentId);
  }
  return retries;
}

/** The time of each retried call and of the wait after it. Time in which several retries overlap counts once. */
export function retryMs(steps: Attempt[]): number {
  if (!steps.some((step) => step.error)) return 0;
  const intervals = retriesOf(steps).map(([failure, next]) => [failure.startedAt, next.startedAt] as const);
  let total = 0;
  let covered = 0;
  for (const [from, to] of intervals.sort(([a], [b]) => a - b)) {
    total += Math.max(0, to - Math.max(from, covered));
    covered = Math.max(covered, to);
  }
  return total;
}
