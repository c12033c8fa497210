import type { Sample } from "./labels.ts";
import type { Rule } from "./rules.ts";

/** Keeps the rows of the built-in tickets that read days of runs, for as many intervals as each rule allows. */
export class ResultCache {
  readonly #intervalMs: number;
  readonly #flushedAt: () => number;
  readonly #results = new Map<string, { at: number; samples: Sample[] }>();

  /** A caller that has waited for its runs to be stored expects every rule to know of them, so `flushedAt` expires all. */
  constructor(intervalMs: number, flushedAt: () => number) {
    this.#intervalMs = intervalMs;
    this.#flushedAt = flushedAt;
  }

  get({ id, severity, reuseIntervals = 1 }: Rule, at: number): Sample[] | undefined {
    const result = this.#results.get(id);
    if (!result || severity === "page" || result.at < this.#flushedAt()) return undefined;
    return Math.round((at - result.at) / this.#intervalMs) < reuseIntervals ? result.samples : undefined;
  }

  get isEmpty(): boolean {
    return this.#results.size === 0;
  }

  clear(): void {
    this.#results.clear();
  }

  set({ id, reuseIntervals }: Rule, at: number, samples: Sample[]): void {
    if (reuseIntervals) this.#results.set(id, { at, samples });
  }
}
