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
/** Past this many traces, storing waits for the analysis. Open runs are put off only while there are half as many. */
export const MAX_SCHEDULED = 50_000;

/** What the last analysis of a trace found. */
interface Seen {
  records: number;
  open: boolean;
}

/** What some new records of a trace suggest: that it has its root, that an agent or a run in it has ended, or neither. */
export type Progress = "rooted" | "part ended" | "under way";

const furthest = (a: Progress, b: Progress): Progress => (a === "rooted" || b === "under way" ? a : b);

interface Change<Hold> {
  progress: Progress;
  dueAt: number;
  /** While it is only under way, it waits on until then if the pass is busy. */
  patientUntil: number;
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
  note(traceId: string, progress: Progress, hold: Hold, now: number): boolean {
    const change = this.#changes.get(traceId) ?? this.#begin(traceId, now);
    if (progress === "rooted") {
      if (change.progress !== "rooted") change.latestDueAt = Math.max(change.latestDueAt, now + SETTLE_MS);
      change.dueAt = Math.min(now + SETTLE_MS, change.latestDueAt);
    }
    change.progress = furthest(change.progress, progress);
    const isNew = !change.holds.has(hold);
    change.holds.add(hold);
    return isNew;
  }

  /** Removes and returns the traces that are due. A change that comes while they are analysed is noted anew. */
  takeDue(now: number): Map<string, Set<Hold>> {
    const due = new Map<string, Set<Hold>>();
    let allowance = OPEN_RECORDS_A_PASS;
    for (const [traceId, { progress, dueAt, patientUntil, holds }] of this.#changes) {
      if (dueAt > now) continue;
      if (progress === "under way") {
        const seen = this.#seen.peek(traceId);
        // What comes late for a run that has ended may change its labels, and those must not wait.
        const mayWait = (seen?.open ?? true) && now < patientUntil && this.size <= MAX_SCHEDULED / 2;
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
    const change: Change<Hold> = {
      progress: "under way",
      dueAt,
      patientUntil: now + PATIENCE_MS,
      latestDueAt: dueAt + SETTLE_MS,
      holds: new Set(),
    };
    this.#changes.set(traceId, change);
    return change;
  }
}
