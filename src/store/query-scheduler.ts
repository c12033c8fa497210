/** More queries are waiting than the collector accepts, or one found no turn within its time limit. */
export class OverloadError extends Error {}

export interface SchedulerLimits {
  /** How many queries may run for their whole time limit. */
  slots: number;
  /** How many more may run for `SHORT_SLOT_MS`. */
  shortSlots: number;
  /** How many may be running or waiting. */
  maxQueries: number;
}

interface Entry {
  /** A `preempted` query has used up a short slot, and waits for a regular one. */
  state: "new" | "short" | "preempted" | "regular";
  canPreempt: boolean;
  start(): void;
  /** Stops the attempt that is running. */
  attempt?: AbortController;
  timer?: NodeJS.Timeout;
}

export const SHORT_SLOT_MS = 2000;

/**
 * Limits how many queries run at once, without making a quick query wait behind slow ones. Nobody knows beforehand
 * which queries are quick. So while the regular slots are taken, each query first gets a short slot. If it does not
 * finish there, it is stopped, and starts again when a regular slot is free.
 */
export class QueryScheduler {
  readonly #limits: SchedulerLimits;
  /** In order of arrival. */
  readonly #entries = new Set<Entry>();

  constructor(limits: SchedulerLimits) {
    this.#limits = limits;
  }

  /** `task` may be called twice, and must stop when its own signal aborts. Without `canPreempt`, it is called once. */
  run<Result>(task: (signal: AbortSignal) => Promise<Result>, signal: AbortSignal, canPreempt = true): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#entries.size >= this.#limits.maxQueries)
        throw new OverloadError(`${this.#limits.maxQueries} queries are already running or waiting: try again later`);

      const leave = () => {
        signal.removeEventListener("abort", cancel);
        clearTimeout(entry.timer);
        this.#entries.delete(entry);
        this.#fillSlots();
      };
      const cancel = () => {
        entry.attempt?.abort(signal.reason);
        leave();
        reject(signal.reason);
      };
      const start = async () => {
        const attempt = new AbortController();
        entry.attempt = attempt;
        const [outcome] = await Promise.allSettled([task(attempt.signal)]);
        if (attempt.signal.aborted) return;
        leave();
        if (outcome.status === "fulfilled") resolve(outcome.value);
        else reject(outcome.reason);
      };
      const entry: Entry = { state: "new", canPreempt, start };
      signal.addEventListener("abort", cancel);
      this.#entries.add(entry);
      this.#fillSlots();
    });
  }

  #fillSlots(): void {
    const inState = (...states: Entry["state"][]) => [...this.#entries].filter(({ state }) => states.includes(state));

    // A query in a short slot goes first, because it keeps the work that it has done.
    const candidates = [...inState("short"), ...inState("preempted", "new")];
    for (const entry of candidates.slice(0, this.#limits.slots - inState("regular").length)) {
      const isRunning = entry.state === "short";
      entry.state = "regular";
      clearTimeout(entry.timer);
      if (!isRunning) entry.start();
    }

    // The newest goes first, so that a quick query does not wait for a whole burst of slow ones to have their turns.
    const newestFirst = inState("new").reverse();
    for (const entry of newestFirst.slice(0, this.#limits.shortSlots - inState("short").length)) {
      entry.state = "short";
      if (entry.canPreempt) entry.timer = setTimeout(() => this.#preempt(entry), SHORT_SLOT_MS);
      entry.start();
    }
  }

  #preempt(entry: Entry): void {
    entry.state = "preempted";
    entry.attempt?.abort();
    this.#fillSlots();
  }
}
