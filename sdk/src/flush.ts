import { endAbandonedReads } from "./calls/read-tracker.ts";
import { pendingErrorBodies } from "./calls/response.ts";
import { flushQueue } from "./export/exporter.ts";
import { waitingLoops } from "./loops/loop.ts";
import { safely } from "./warn.ts";

const TIMEOUT_MS = 5000;

/**
 * Sends every span that has ended. A script needs no such call; a server makes it on shutdown, and a serverless
 * function before it returns. It never rejects: it resolves to whether all arrived in time.
 */
export function flush({ timeoutMs = TIMEOUT_MS }: { timeoutMs?: number } = {}): Promise<boolean> {
  return new Promise((resolve) => {
    // The exporter's sockets do not keep the process alive, so this timer does while the caller waits.
    const timer = setTimeout(resolve, timeoutMs, false);
    endAbandonedReads();
    void Promise.all(pendingErrorBodies)
      .then(() => {
        for (const loop of waitingLoops) safely(() => loop.reportIfFailed());
        return flushQueue();
      })
      .then((isDelivered) => {
        clearTimeout(timer);
        resolve(isDelivered);
      });
  });
}
