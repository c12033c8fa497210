/** Tells a client's own retry from a new request. A retry repeats the URL and the body of a call that just failed. */
import { hash } from "node:crypto";
import { BoundedMultiMap } from "./bounded-multimap.ts";

export interface FailedAttempt<Loop> {
  key: string;
  loop: Loop;
  attempt: number;
}

export const retryKey = (...parts: string[]): string => hash("sha1", parts.join(" "), "base64");

export const isRetried = (status: number): boolean => [408, 409, 429].includes(status) || status >= 500;

/** The longest that the known clients wait before their next attempt, and a little more. */
export const retryWindowMs = (attempt: number, retryAfterMs = 0): number =>
  Math.min(Math.max(2 ** attempt * 1000, retryAfterMs), 64_000) + 2000;

/** The failed attempts that a client may still retry. */
export class RetryIndex<Loop> {
  readonly #failures: BoundedMultiMap<FailedAttempt<Loop>>;

  constructor(capacity: number) {
    this.#failures = new BoundedMultiMap(capacity);
  }

  add(failure: FailedAttempt<Loop>): void {
    this.#failures.add(failure.key, failure);
  }

  remove(failure: FailedAttempt<Loop>): void {
    this.#failures.remove(failure.key, failure);
  }

  /**
   * Removes and returns the attempt that a request retries. `key` hashes the whole body, so it is called only when
   * something has failed. `attempt` is the client's own count, where it sends one that can be trusted.
   */
  take(key: () => string, attempt: number | undefined): FailedAttempt<Loop> | undefined {
    if (attempt === 1 || this.#failures.size === 0) return undefined;
    const found = this.#failures.get(key()).find((failure) => attempt === undefined || failure.attempt === attempt - 1);
    if (found) this.remove(found);
    return found;
  }
}
