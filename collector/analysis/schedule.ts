import { growingCache } from "../runtime/growing-cache.ts";

/** After a trace's root span, late records such as a call's logs get at least this long to arrive. */
const SETTLE_MS = 500;
/** A growing trace is analysed less often as it gets longer, which keeps the total work near linear. */
const OPEN_DELAY_MS = 2000;
const OPEN_DELAY_MS_PER_RECORD = 25;
const MAX_DELAY_MS = 60_000;
/**
 * An open run is analysed again in full when it ends, so analysing it early is extra work. One pass spends at most this
 * many records on open runs. The other open runs are deferred, and most of them end meanwhile.
 */
const OPEN_RECORDS_PER_PASS = 300;
export const MAX_DEFERRAL_MS = 120_000;
/** Of the open runs that cannot be deferred any longer, a pass takes this many, so that ended runs never wait for more. */
export const OVERDUE_PER_PASS = 2000;
/** Above this many scheduled traces, the writer waits. Open runs are deferred only while there are half as many. */
export const MAX_SCHEDULED = 250_000;
/** The writer also waits above this many traces in which something has ended, because one pass takes them all. */
export const MAX_ENDED = 50_000;

/** What the last analysis of a trace found. */
interface LastResult {
  records: number;
  open: boolean;
}

/** What a trace's new records suggest: its root span has ended, an agent or a run within it has ended, or neither. */
export type Progress = "root ended" | "part ended" | "in progress";

const furthest = (a: Progress, b: Progress): Progress => (a === "root ended" || b === "in progress" ? a : b);

interface Entry<Waiter> {
  progress: Progress;
  dueAt: number;
  /** A busy pass may skip a trace that is in progress until this time. */
  deferrableUntil: number;
  /** Each further root span postpones the trace, but never past this time. */
  latestDueAt: number;
  waiters: Set<Waiter>;
}

/** Decides when each changed trace is due for analysis, and remembers what waits for it. It reads no clock. */
export class Schedule<Waiter> {
  /** Oldest first. */
  readonly #entries = new Map<string, Entry<Waiter>>();
  readonly #lastResults = growingCache<LastResult>(20_000);
  #ended = 0;
  #isBehind = false;
  #isDeferring = false;

  constructor(readonly maxDeferralMs = MAX_DEFERRAL_MS) {}

  get size(): number {
    return this.#entries.size;
  }

  get isFull(): boolean {
    return this.size > MAX_SCHEDULED || this.#ended > MAX_ENDED;
  }

  /** Whether the last `takeDue` left overdue traces for the next. */
  get isBehind(): boolean {
    return this.#isBehind;
  }

  /** Whether the last `takeDue` deferred an open run. */
  get isDeferring(): boolean {
    return this.#isDeferring;
  }

  has(traceId: string): boolean {
    return this.#entries.has(traceId);
  }

  /** Stops deferring a trace, because its run is known to have ended. */
  noteEnded(traceId: string): void {
    const entry = this.#entries.get(traceId);
    if (entry?.progress !== "in progress") return;
    entry.progress = "part ended";
    this.#ended++;
  }

  /** Returns true unless `waiter` was already waiting for this trace. */
  add(traceId: string, progress: Progress, waiter: Waiter, now: number): boolean {
    const entry = this.#entries.get(traceId) ?? this.#createEntry(traceId, now);
    if (progress === "root ended") {
      if (entry.progress !== "root ended") entry.latestDueAt = Math.max(entry.latestDueAt, now + SETTLE_MS);
      entry.dueAt = Math.min(now + SETTLE_MS, entry.latestDueAt);
    }
    if (entry.progress === "in progress" && progress !== "in progress") this.#ended++;
    entry.progress = furthest(entry.progress, progress);
    const isNew = !entry.waiters.has(waiter);
    entry.waiters.add(waiter);
    return isNew;
  }

  /**
   * Removes and returns the traces that are due, which with infinity is all of them. A change that arrives during their
   * analysis gets a new entry.
   */
  takeDue(now: number): Map<string, Set<Waiter>> {
    const due = new Map<string, Set<Waiter>>();
    let budget = OPEN_RECORDS_PER_PASS;
    let overdue = 0;
    this.#isBehind = this.#isDeferring = false;
    for (const [traceId, { progress, dueAt, deferrableUntil, waiters }] of this.#entries) {
      if (dueAt > now) continue;
      if (progress === "in progress") {
        const last = this.#lastResults.peek(traceId);
        // A late record of a run that has ended may change its labels, so it is never deferred.
        if ((last?.open ?? true) && budget <= 0 && Number.isFinite(now)) {
          this.#isDeferring = true;
          if (now < deferrableUntil && this.size <= MAX_SCHEDULED / 2) continue;
          this.#isBehind = ++overdue > OVERDUE_PER_PASS;
          if (this.#isBehind) continue;
        }
        // Each waiter stands for at least one new record.
        budget -= (last?.records ?? 0) + waiters.size;
      } else {
        this.#ended--;
      }
      due.set(traceId, waiters);
      this.#entries.delete(traceId);
    }
    return due;
  }

  noteResult(traceId: string, result: LastResult): void {
    this.#lastResults.set(traceId, result);
  }

  #createEntry(traceId: string, now: number): Entry<Waiter> {
    const records = this.#lastResults.get(traceId)?.records ?? 0;
    const dueAt = now + Math.min(OPEN_DELAY_MS + OPEN_DELAY_MS_PER_RECORD * records, MAX_DELAY_MS);
    const entry: Entry<Waiter> = {
      progress: "in progress",
      dueAt,
      deferrableUntil: now + this.maxDeferralMs,
      latestDueAt: dueAt + SETTLE_MS,
      waiters: new Set(),
    };
    this.#entries.set(traceId, entry);
    return entry;
  }
}
