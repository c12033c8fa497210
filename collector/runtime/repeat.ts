import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { errorMessage } from "../../src/input/errors.ts";

const LONGEST_PAUSE_MS = 5000;
const REMIND_MS = 60_000;

/** Runs a task again and again until the signal. While it fails, it is tried less often and reported once a minute. */
export async function repeat(
  name: string,
  everyMs: number,
  task: () => Promise<unknown>,
  signal: AbortSignal,
  log: Logger,
): Promise<void> {
  let failures = 0;
  let reportedAt = 0;
  while (!signal.aborted) {
    const startedAt = Date.now();
    try {
      await task();
      if (failures > 0) log.info(`${name} works again`);
      failures = reportedAt = 0;
    } catch (error) {
      failures++;
      if (Date.now() - reportedAt > REMIND_MS && !signal.aborted) {
        reportedAt = Date.now();
        log.warn(`${name} failed, and will be retried: ${errorMessage(error)}`);
      }
    }
    const pause = failures > 0 ? Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) : startedAt + everyMs - Date.now();
    await sleep(Math.max(pause, 1), undefined, { signal }).catch(() => {});
  }
}
