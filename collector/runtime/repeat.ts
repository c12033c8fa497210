import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { errorMessage } from "../../src/input/errors.ts";
import { ClickHouseError } from "../../src/store/clickhouse-errors.ts";
import { errorName } from "../health/diagnose.ts";
import type { Activity } from "./activity.ts";

const MAX_BACKOFF_MS = 5000;
const WARNING_INTERVAL_MS = 60_000;

/**
 * Runs a task at an interval until the signal aborts. Failures are retried with back-off, and logged once a minute. With
 * `activity`, the task runs only if there has been some since it last began. `every` is a number of milliseconds, or
 * gives the time of the next run from the time at which one began.
 */
export async function repeat(
  name: string,
  every: number | ((startedAt: number) => number),
  task: () => Promise<unknown>,
  signal: AbortSignal,
  log: Logger,
  activity?: Activity,
): Promise<void> {
  let failures = 0;
  let reportedAt = 0;
  let seen = 0;
  while (!signal.aborted) {
    if (activity && failures === 0) await activity.after(seen, signal);
    if (signal.aborted) return;
    seen = activity?.count ?? 0;
    const startedAt = Date.now();
    try {
      await task();
      if (failures > 0) log.info(`${name} works again`);
      failures = reportedAt = 0;
    } catch (error) {
      failures++;
      if (Date.now() - reportedAt > WARNING_INTERVAL_MS && !signal.aborted) {
        reportedAt = Date.now();
        // ClickHouse's message about a write can quote the rows, so it is logged only at the debug level.
        const canQuote = error instanceof ClickHouseError;
        log.warn(`${name} failed, and will be retried: ${canQuote ? errorName(error) : errorMessage(error)}`);
        if (canQuote) log.debug(error.message);
      }
    }
    const nextAt = typeof every === "number" ? startedAt + every : every(startedAt);
    const pause = failures > 0 ? Math.min(250 * 2 ** failures, MAX_BACKOFF_MS) : nextAt - Date.now();
    await sleep(Math.max(pause, 1), undefined, { signal }).catch(() => {});
  }
}
