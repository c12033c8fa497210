import pLimit from "p-limit";
import { growingCache } from "../runtime/growing-cache.ts";
import type { Change, Job, Report } from "./job.ts";

/** After its analysis, a large trace rests this many times as long, so that it takes at most a fifth of a core. */
const REST_FACTOR = 4;
const MAX_REST_MS = 60_000;

type Callback = (report: Report) => Promise<void> | void;

interface Entry {
  job: Job;
  reread: boolean;
  callbacks: Callback[];
}

/** Holds the jobs of large traces, which run apart from all others. Jobs for one trace are merged while they wait. */
export class LargeTraceQueue {
  readonly #analyse: (job: Job, reread: boolean) => Promise<Report>;
  readonly #mutex = pLimit(1);
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  readonly #restsUntil = growingCache<number>(10_000);

  constructor(analyse: (job: Job, reread: boolean) => Promise<Report>) {
    this.#analyse = analyse;
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** `onAnalysed` is called once the job has succeeded, however many tries that takes. */
  add(job: Job, reread: boolean, onAnalysed: Callback): void {
    this.#add({ job, reread, callbacks: [onAnalysed] });
  }

  /** Runs the jobs whose traces are not resting at `now`. A job that fails goes to the back, and the others still run. */
  runDue(now: number): Promise<void> {
    return this.#mutex(async () => {
      const errors: unknown[] = [];
      for (const key of [...this.#entries.keys()]) {
        const entry = this.#entries.get(key) as Entry;
        if ((this.#restsUntil.get(entry.job.traceId) ?? 0) > now) continue;
        this.#entries.delete(key);
        await this.#run(entry).catch((error) => errors.push(error));
      }
      if (errors.length > 0) throw errors[0];
    });
  }

  async #run(entry: Entry): Promise<void> {
    const startedAt = Date.now();
    const report = await this.#analyse(entry.job, entry.reread).catch((error) => {
      this.#add(entry);
      throw error;
    });
    const restMs = Math.min(REST_FACTOR * (Date.now() - startedAt), MAX_REST_MS);
    this.#restsUntil.set(entry.job.traceId, Date.now() + restMs);
    await Promise.all(entry.callbacks.map((callback) => callback(report)));
  }

  #add(entry: Entry): void {
    const { traceId, close = false, minRecords = 0, change } = entry.job;
    // Only jobs with the same options are merged. Otherwise, one job could close or skip the runs of another.
    const key = `${traceId} ${close} ${minRecords > 0} ${entry.reread}`;
    const waiting = this.#entries.get(key);
    if (!waiting) {
      this.#entries.set(key, entry);
      return;
    }
    const most = Math.max(minRecords, waiting.job.minRecords ?? 0);
    waiting.job = { traceId, close, minRecords: most, change: mergeChanges(change, waiting.job.change) };
    for (const callback of entry.callbacks) waiting.callbacks.push(callback);
  }
}

function mergeChanges(a: Change | undefined, b: Change | undefined): Change | undefined {
  if (!a || !b) return undefined;
  const times = [a.newSince ?? [], b.newSince ?? []].flat();
  return {
    newSince: times.length > 0 ? Math.min(...times) : undefined,
    runIds: [...new Set([...(a.runIds ?? []), ...(b.runIds ?? [])])],
  };
}
