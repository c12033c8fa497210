import { LRUCache } from "lru-cache";

/** After its root, stragglers such as a call's logs get this long to arrive. */
export const SETTLE_MS = 1500;
/** A trace that is still growing is looked at less often as it gets longer, which keeps the total work near linear. */
const OPEN_MS = 3000;
const OPEN_MS_PER_RECORD = 25;
const LONGEST_MS = 60_000;

interface Change<Hold> {
  dueAt: number;
  latestDueAt: number;
  holds: Set<Hold>;
}

/** Which stored traces await analysis, when each is due, and what must be kept until it is done. */
export class Schedule<Hold> {
  readonly #changes = new Map<string, Change<Hold>>();
  readonly #sizes = new LRUCache<string, number>({ max: 20_000 });

  get size(): number {
    return this.#changes.size;
  }

  /** Returns whether `hold` now waits for one more trace. */
  note(traceId: string, rooted: boolean, hold: Hold, now: number): boolean {
    let change = this.#changes.get(traceId);
    if (!change) {
      const wait = Math.min(OPEN_MS + OPEN_MS_PER_RECORD * (this.#sizes.get(traceId) ?? 0), LONGEST_MS);
      change = { dueAt: now + wait, latestDueAt: now + wait + SETTLE_MS, holds: new Set() };
      this.#changes.set(traceId, change);
    }
    if (rooted) change.dueAt = Math.min(now + SETTLE_MS, change.latestDueAt);
    const isNew = !change.holds.has(hold);
    change.holds.add(hold);
    return isNew;
  }

  /** Removes and returns the traces that are due. A change that comes while they are analysed is noted anew. */
  takeDue(now: number): Map<string, Set<Hold>> {
    const due = new Map<string, Set<Hold>>();
    for (const [traceId, { dueAt, holds }] of this.#changes) {
      if (dueAt > now) continue;
      due.set(traceId, holds);
      this.#changes.delete(traceId);
    }
    return due;
  }

  learnSize(traceId: string, records: number): void {
    this.#sizes.set(traceId, records);
  }
}
