import type { CallResult } from "./ask.ts";

const MAX_PAUSE_MS = 30 * 60_000;
/** One run can be too long, or can confuse the model. It takes several in a row to blame the endpoint. */
export const FAILING_AFTER = 3;

/** Decides from the latest calls when the judge may call again. It reads no clock. */
export class Backoff {
  /** Epoch milliseconds. */
  pausedUntil = 0;
  readonly #firstPauseMs: number;
  #unanswered = 0;
  #lastError = "";

  constructor(firstPauseMs: number) {
    this.#firstPauseMs = firstPauseMs;
  }

  /** The latest error, once several calls in a row have brought no valid answer. */
  get lastingError(): string | undefined {
    return this.#unanswered >= FAILING_AFTER ? this.#lastError : undefined;
  }

  note(
    { outcome, error, retryAfterMs = 0 }: Pick<CallResult, "outcome" | "error" | "retryAfterMs">,
    now: number,
  ): void {
    this.#unanswered = outcome === "answered" ? 0 : this.#unanswered + 1;
    this.#lastError = error;
    const doublings = this.#unanswered - (outcome === "failed" ? 1 : FAILING_AFTER);
    const pauseMs = doublings < 0 ? 0 : Math.max(this.#firstPauseMs * 2 ** doublings, retryAfterMs);
    this.pausedUntil = pauseMs > 0 ? now + Math.min(pauseMs, MAX_PAUSE_MS) : 0;
  }
}
