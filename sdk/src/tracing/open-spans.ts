/** Tracks the spans that have not ended, so that they can be ended and exported when the process exits. */

import { sendAtExit } from "../export/exporter.ts";
import { safely } from "../warn.ts";

export interface OpenSpan {
  /** Ends the span at exit. `crash` is set if the process exits with an error. */
  interrupt(crash: Error | undefined): void;
}

/** Only a leak in the application, such as runs that never settle, gets near this. */
const MAX_TRACKED = 10_000;

const openSpans = new Set<OpenSpan>();
let isInstalled = false;

export function trackOpenSpan(span: OpenSpan): void {
  installExitHandler();
  openSpans.add(span);
  if (openSpans.size > MAX_TRACKED) openSpans.delete(openSpans.values().next().value as OpenSpan);
}

/** Returns false if the span was not tracked. */
export const untrackOpenSpan = (span: OpenSpan): boolean => openSpans.delete(span);

/** Neither listener changes how, or with which code, the process ends. */
export function installExitHandler(): void {
  if (isInstalled) return;
  isInstalled = true;
  let uncaught: unknown;
  process.on("uncaughtExceptionMonitor", (error) => {
    uncaught = error;
  });
  process.on("exit", (code) => {
    const cause = uncaught instanceof Error ? uncaught : new Error(`The process exited with code ${code}`);
    // Newest first: a step ends before the run that holds it, and ending one may begin another.
    while (openSpans.size > 0) {
      for (const span of [...openSpans].reverse()) {
        if (openSpans.has(span)) safely(() => span.interrupt(code ? cause : undefined));
        openSpans.delete(span);
      }
    }
    safely(sendAtExit);
  });
}
