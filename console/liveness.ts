/**
 * Notices a collector that has stopped answering. A report may rightly take a minute, so a short timeout cannot tell it
 * from a collector that hangs. Instead, the collector is pinged while a request waits.
 */
const PING_INTERVAL_MS = 3000;
const PING_TIMEOUT_MS = 10_000;

export class Liveness {
  readonly #pingUrl: string;
  readonly #waiting = new Set<() => void>();
  #isPinging = false;
  #answers = 0;

  constructor(pingUrl: string) {
    this.#pingUrl = pingUrl;
  }

  /** Calls `onSilence` if the collector stops answering, until the returned function is called. */
  watch(onSilence: () => void): () => void {
    const timer = setInterval(() => this.#ping(), PING_INTERVAL_MS);
    this.#waiting.add(onSilence);
    return () => {
      clearInterval(timer);
      this.#waiting.delete(onSilence);
    };
  }

  /** Any response is as good as the ping's, which the browser may have queued behind other tabs' requests. */
  noteAnswer(): void {
    this.#answers++;
  }

  /** Only silence counts. If the ping fails in another way, the requests get their own errors. */
  async #ping(): Promise<void> {
    if (this.#isPinging) return;
    this.#isPinging = true;
    const answersBefore = this.#answers;
    const signal = AbortSignal.timeout(PING_TIMEOUT_MS);
    await fetch(this.#pingUrl, { signal, cache: "no-store" }).catch(() => undefined);
    this.#isPinging = false;
    if (signal.aborted && this.#answers === answersBefore) for (const onSilence of this.#waiting) onSilence();
  }
}
