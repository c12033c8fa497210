/** Keeps track of work whose span has not ended, so that the end of the process can end it. */

import { sendAtExit } from "../export/exporter.ts";
import { guarded } from "../warn.ts";

export interface Unfinished {
  /** `crash` is the error that the process dies of, if it does. */
  interrupt(crash: Error | undefined): void;
}

/** Only a leak in the application, such as runs that never settle, gets near this. */
const MAX_TRACKED = 10_000;

const unfinished = new Set<Unfinished>();
let isWatching = false;

export function began(work: Unfinished): void {
  watchExit();
  unfinished.add(work);
  if (unfinished.size > MAX_TRACKED) unfinished.delete(unfinished.values().next().value as Unfinished);
}

/** False if it had finished already. */
export const finished = (work: Unfinished): boolean => unfinished.delete(work);

/** Neither listener changes how, or with which code, the process ends. */
export function watchExit(): void {
  if (isWatching) return;
  isWatching = true;
  let uncaught: unknown;
  process.on("uncaughtExceptionMonitor", (error) => {
    uncaught = error;
  });
  process.on("exit", (code) => {
    const cause = uncaught instanceof Error ? uncaught : new Error(`The process exited with code ${code}`);
    // Newest first: a step ends before the run that holds it, and ending one may begin another.
    while (unfinished.size > 0) {
      for (const work of [...unfinished].reverse()) {
        if (unfinished.has(work)) guarded(() => work.interrupt(code ? cause : undefined));
        unfinished.delete(work);
      }
    }
    guarded(sendAtExit);
  });
}
