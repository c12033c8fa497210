import { setMaxListeners } from "node:events";

/**
 * Counts the signs that a project may have work to do, such as a request or a stored run. Background work waits for the
 * next one, so a project in which nothing happens runs no query and no timer.
 */
export class Activity {
  count = 0;
  /** When the last sign came, in epoch milliseconds. */
  lastAt = 0;
  readonly #waiting = new Set<() => void>();

  note(): void {
    this.count++;
    this.lastAt = Date.now();
    for (const wake of this.#waiting) wake();
  }

  /** Resolves once `count` is above `seen`, or the signal has aborted. */
  async after(seen: number, signal: AbortSignal): Promise<void> {
    if (this.count > seen || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = () => {
        this.#waiting.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.#waiting.add(wake);
      setMaxListeners(0, signal);
      signal.addEventListener("abort", wake);
    });
  }
}
