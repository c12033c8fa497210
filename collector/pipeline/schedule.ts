import { LRUCache } from "lru-cache";

/** After its root, stragglers such as a call's logs get this long to arrive. */
export const SETTLE_MS = 1500;
/** A trace that is still growing is looked at less often as it gets longer, which keeps the total work near linear. */
const OPEN_MS = 3000;
const OPEN_MS_PER_RECORD = 25;
const LONGEST_MS = 60_000;
/**
 * Each look at an open run is work that its end repeats. So a pass spends only this many records on such looks, and
 * the other open runs wait, but no longer than `PATIENCE_MS`.
 */
const OPEN_RECORDS_A_PASS = 300;
const PATIENCE_MS = 30_000;

/** What the last analysis of a trace found. */
interface Seen {
  records: number;
  open: boolean;
}

interface Change<Hold> {
  dueAt: number;
  /** Until then it waits on, if the pass is busy. Absent once a root has come. */
  patientUntil: number | undefined;
  /** However many roots keep coming. */
  latestDueAt: number;
  holds: Set<Hold>;
}

/** Which stored traces await analysis, when each is due, and what must be kept until it is done. */
export class Schedule<Hold> {
  /** Oldest first. */
  readonly #changes = new Map<string, Change<Hold>>();
  readonly #seen = new LRUCache<string, Seen>({ max: 20_000 });

  get size(): number {
    return this.#changes.size;
  }

  /** Returns whether `hold` now waits for one more trace. */
  note(traceId: string, rooted: boolean, hold: Hold, now: number): boolean {
    const change = this.#changes.get(traceId) ?? this.#begin(traceId, now);
    if (rooted) {
      if (change.patientUntil !== undefined) change.latestDueAt = Math.max(change.latestDueAt, now + SETTLE_MS);
      change.patientUntil = undefined;
      change.dueAt = Math.min(now + SETTLE_MS, change.latestDueAt);
    }
    const isNew = !change.holds.has(hold);
    change.holds.add(hold);
    return isNew;
  }

  /** Removes and returns the traces that are due. A change that comes while they are analysed is noted anew. */
  takeDue(now: number): Map<string, Set<Hold>> {
    const due = new Map<string, Set<Hold>>();
    let allowance = OPEN_RECORDS_A_PASS;
    for (const [traceId, { dueAt, patientUntil, holds }] of this.#changes) {
      if (dueAt > now) continue;
      if (patientUntil !== undefined) {
        const seen = this.#seen.peek(traceId);
        // What comes late for a run that has ended may change its labels, and those must not wait.
        const mayWait = (seen?.open ?? true) && now < patientUntil;
        if (mayWait && allowance <= 0) continue;
        // Each hold stands for at least one new record.
        allowance -= (seen?.records ?? 0) + holds.size;
      }
      due.set(traceId, holds);
      this.#changes.delete(traceId);
    }
    return due;
  }

  learn(traceId: string, seen: Seen): void {
    this.#seen.set(traceId, seen);
  }

  #begin(traceId: string, now: number): Change<Hold> {
    const dueAt = now + Math.min(OPEN_MS + OPEN_MS_PER_RECORD * (this.#seen.get(traceId)?.records ?? 0), LONGEST_MS);
    const change = { dueAt, patientUntil: now + PATIENCE_MS, latestDueAt: dueAt + SETTLE_MS, holds: new Set<Hold>() };
    this.#changes.set(traceId, change);
    return change;
  }
}
