import { RateLimitError } from "../http/api-error.ts";
import type { IngestLimits } from "./limits.ts";

/** A project may send this much time's worth at once. Exporters send every 5 seconds, and many may do so together. */
const BURST_MS = 10_000;
/** A longer wait is asked for in parts, so that a sender notices a limit that has been raised. */
const MAX_RETRY_SECONDS = 60;

/**
 * A token bucket that can go into debt. A request is admitted whenever there is no debt, and is paid for once its size
 * is known. So a batch of any size gets through, and a refusal needs no look at the body.
 */
export class RateLimiter {
  /** Such as "2000 records per second". It is empty if there is no limit. */
  readonly description: string;
  /** The requests that were told to retry, and the time of the last one in epoch milliseconds. */
  readonly refusals = { requests: 0, lastAt: 0 };
  readonly #limits: IngestLimits;
  readonly #now: () => number;
  /** The time at which all that was admitted will have been earned. */
  readonly #paidAt = { records: Number.NEGATIVE_INFINITY, bytes: Number.NEGATIVE_INFINITY };

  constructor(limits: IngestLimits, now = () => performance.now()) {
    this.#limits = limits;
    this.#now = now;
    const { records_per_second: records, megabytes_per_second: megabytes } = limits;
    const rates = [records && `${records} records`, megabytes && `${megabytes} MB`].filter(Boolean);
    this.description = rates.map((rate) => `${rate} per second`).join(" or ");
  }

  /** Throws while the project is in debt. */
  admit(): void {
    const waitMs = Math.max(this.#paidAt.records, this.#paidAt.bytes) - this.#now();
    if (waitMs <= 0) return;
    this.refusals.requests++;
    this.refusals.lastAt = Date.now();
    const seconds = Math.min(Math.ceil(waitMs / 1000), MAX_RETRY_SECONDS);
    throw new RateLimitError(`the project is over its rate limit of ${this.description}`, seconds);
  }

  chargeRecords(count: number): void {
    this.#charge("records", count, this.#limits.records_per_second);
  }

  chargeBytes(count: number): void {
    this.#charge("bytes", count / 1e6, this.#limits.megabytes_per_second);
  }

  #charge(unit: "records" | "bytes", amount: number, perSecond: number | undefined): void {
    if (perSecond === undefined) return;
    this.#paidAt[unit] = Math.max(this.#paidAt[unit], this.#now() - BURST_MS) + (1000 * amount) / perSecond;
  }
}
