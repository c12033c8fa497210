import { sweep } from "./calls/read-tracker.ts";
import { errorReads } from "./calls/response.ts";
import { sendQueued } from "./export/exporter.ts";
import { waiting } from "./loops/loop.ts";
import { guarded } from "./warn.ts";

const TIMEOUT_MS = 5000;

/**
 * Sends every span that has ended. A script needs no such call; a server makes it on shutdown, and a serverless
 * function before it returns. It never rejects: it resolves to whether all arrived in time.
 */
export function flush({ timeoutMs = TIMEOUT_MS }: { timeoutMs?: number } = {}): Promise<boolean> {
  return new Promise((resolve) => {
    // Our sockets do not keep the process alive, so this timer does while the caller waits.
    const timer = setTimeout(resolve, timeoutMs, false);
    sweep();
    void Promise.all(errorReads)
      .then(() => {
        for (const loop of waiting) guarded(() => loop.reportIfFailed());
        return sendQueued();
      })
      .then((isDelivered) => {
        clearTimeout(timer);
        resolve(isDelivered);
      });
  });
}
