import { UnavailableError } from "../../src/store/clickhouse-errors.ts";
import type { State } from "../../src/store/state.ts";

const KEY = "evaluator";
const MAX_RENEWAL_MS = 15_000;
const MIN_DURATION_MS = 6000;

type LeaseState = Pick<State<string>, "get" | "set" | "delete">;

/**
 * Chooses the one collector that evaluates and notifies. Two can take a free lease at the same moment. The later write
 * wins, and the other collector learns so at its next `hold`, which comes before it sends any new alert.
 */
export class Lease {
  /** How often `hold` must be called. */
  readonly renewalMs: number;
  readonly #durationMs: number;
  readonly #holder: string;
  #hasSeenExpired = false;

  constructor(holder: string, intervalMs: number) {
    this.#holder = holder;
    this.renewalMs = Math.min(intervalMs, MAX_RENEWAL_MS);
    this.#durationMs = Math.max(4 * this.renewalMs, MIN_DURATION_MS);
  }

  /** Takes or renews the lease if it can, and returns whether this collector has it. */
  async hold(state: LeaseState): Promise<boolean> {
    const lease = await state.get(KEY);
    const isOurs = lease?.value === this.#holder;
    // After an outage of ClickHouse every lease has expired, so its holder gets one more period to renew it.
    const hadExpired = this.#hasSeenExpired;
    this.#hasSeenExpired = lease !== undefined && !isOurs && lease.ageMs > this.#durationMs;
    if (lease && !isOurs && !(hadExpired && this.#hasSeenExpired)) return false;
    if (isOurs && lease.ageMs < this.renewalMs / 2) return true;

    try {
      await state.set(KEY, this.#holder, this.#holder);
    } catch (error) {
      if (error instanceof UnavailableError) throw error;
      // While ClickHouse refuses writes, nobody can take the lease. Two collectors that page are better than none.
      return true;
    }
    return isOurs || (await state.get(KEY))?.value === this.#holder;
  }

  async release(state: LeaseState): Promise<void> {
    if ((await state.get(KEY))?.value === this.#holder) await state.delete(KEY, this.#holder);
  }
}
