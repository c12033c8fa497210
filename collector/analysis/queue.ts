import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { PENDING_TRACE } from "../../src/store/views.ts";
import { type EncodedBatch, firstArrivalIn } from "../spool/encoded-batch.ts";
import type { AnnotationLinker } from "./annotation-linker.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Job, Report } from "./job.ts";
import { RING_BYTES } from "./record-cache.ts";
import { MAX_DEFERRAL_MS, type Progress, Schedule } from "./schedule.ts";

/** If the writer got further ahead of the cache than this, it would overwrite records before they were spilled. */
const MAX_UNINDEXED_BYTES = RING_BYTES / 6;
/** When the writer is this far ahead of the analysis, it waits for a pass. */
const MAX_UNREAD_BYTES = RING_BYTES / 2;
const MAX_BACKPRESSURE_MS = 5000;

/** Counts the traces of a spool segment that still await analysis. At zero, the segment is acknowledged. */
interface Countdown {
  remaining: number;
  /** When the segment's first batch arrived, in epoch milliseconds. */
  receivedAt: number;
  acknowledge(): Promise<void>;
}

/**
 * Holds the traces that have new records in ClickHouse, and hands each to the dispatcher when it is due. Delays count
 * from a record's arrival and not from its insert, so a run looks the same in a backlog as it did when it was sent.
 */
export class AnalysisQueue {
  readonly #dispatcher: Dispatcher;
  readonly #linker: AnnotationLinker;
  readonly #schedule: Schedule<Countdown>;
  readonly #mutex = pLimit(1);
  /** The bytes that were put into the worker's cache since the last pass began. */
  #unreadBytes = 0;
  /** The bytes that the worker has not yet taken note of, and when it will have. */
  #unindexedBytes = 0;
  #indexed: Promise<unknown> = Promise.resolve();
  #lastArrival = 0;
  #analysedUntil = 0;

  /** An open run is deferred for at most `quietMs`, so that it still closes on time. */
  constructor(dispatcher: Dispatcher, linker: AnnotationLinker, quietMs: number) {
    this.#schedule = new Schedule(Math.min(MAX_DEFERRAL_MS, quietMs));
    this.#dispatcher = dispatcher;
    this.#linker = linker;
  }

  get maxDeferralMs(): number {
    return this.#schedule.maxDeferralMs;
  }

  get isFull(): boolean {
    return this.#schedule.isFull;
  }

  get isDeferring(): boolean {
    return this.#schedule.isDeferring;
  }

  has(traceId: string): boolean {
    return this.#schedule.has(traceId);
  }

  async waitForRoom(): Promise<boolean> {
    if (this.isFull) return false;
    const waitFor = (work: Promise<unknown>) =>
      Promise.race([work, sleep(MAX_BACKPRESSURE_MS, undefined, { ref: false })]);
    // A failed pass must not stop the writer. The analysis loop tries it again, and logs the error.
    if (this.#unreadBytes > MAX_UNREAD_BYTES) await waitFor(this.#runPass(this.#lastArrival).catch(() => {}));
    else if (this.#unindexedBytes > MAX_UNINDEXED_BYTES) await waitFor(this.#indexed);
    return true;
  }

  /** Schedules the traces of batches that were just stored. `acknowledge` is called once all of them are analysed. */
  add(batches: EncodedBatch[], acknowledge: () => Promise<void>): Promise<void> {
    const summaries = batches.flatMap(({ summary }) => summary ?? []);
    const bytes = summaries.reduce((sum, { entries, observations }) => sum + entries.length + observations.length, 0);
    this.#unreadBytes += bytes;
    this.#unindexedBytes += bytes;
    this.#indexed = this.#dispatcher.worker.cache(summaries).then(() => (this.#unindexedBytes -= bytes));

    // The count starts at one for this call itself, so that a segment with no traces is acknowledged too.
    const countdown = { remaining: 1, receivedAt: firstArrivalIn(batches), acknowledge };
    for (const { manifest } of batches) {
      const now = Math.min(manifest.receivedAt ?? 0, Date.now());
      this.#lastArrival = now;
      const partsEnded = new Set(manifest.partsEnded);
      for (const [traceId, hasRoot] of manifest.traces) {
        const withoutRoot: Progress = partsEnded.has(traceId) ? "part ended" : "in progress";
        const progress = hasRoot || traceId === PENDING_TRACE ? "root ended" : withoutRoot;
        if (this.#schedule.add(traceId, progress, countdown, now)) countdown.remaining++;
      }
    }
    return countDown(countdown);
  }

  /**
   * Analyses the traces that are due at the time that `clock` gives. With infinity, that is all of them. Otherwise it
   * does nothing until that time has changed.
   */
  async analyseDue(clock: () => number): Promise<void> {
    // A backlog of open runs takes several passes, and each also takes the runs that have ended meanwhile.
    for (let now = clock(); !Number.isFinite(now) || now !== this.#analysedUntil; now = clock()) {
      await this.#runPass(now);
      if (this.#schedule.isBehind) continue;
      this.#analysedUntil = now;
      return;
    }
  }

  #runPass(now: number): Promise<void> {
    return this.#mutex(async () => {
      this.#unreadBytes = 0;
      const due = this.#schedule.takeDue(now);
      const annotations = due.get(PENDING_TRACE);
      const jobs = [...due].flatMap(([traceId, countdowns]): Job[] =>
        traceId === PENDING_TRACE ? [] : [{ traceId, change: { newSince: firstArrival(countdowns) } }],
      );
      const unfinished = new Map(due);
      try {
        await this.#dispatcher.submit(jobs, async (done, { largeTraces }) => {
          // From here on, the dispatcher retries the large traces itself.
          for (const traceId of largeTraces) unfinished.delete(traceId);
          for (const { traceId } of done) {
            unfinished.delete(traceId);
            for (const countdown of due.get(traceId) ?? []) await countDown(countdown);
          }
        });
      } catch (error) {
        this.#analysedUntil = 0;
        for (const [traceId, countdowns] of unfinished) {
          for (const countdown of countdowns) this.#schedule.add(traceId, "root ended", countdown, 0);
        }
        throw error;
      }
      if (!annotations) return;
      // Pending annotations are in ClickHouse by now, so the linker finds them even after a failure or a restart.
      this.#linker.include({ receivedSince: firstArrival(annotations) });
      for (const countdown of annotations) await countDown(countdown);
      await this.#linker.link();
    });
  }

  noteEnded(traceIds: string[]): void {
    for (const traceId of traceIds) this.#schedule.noteEnded(traceId);
  }

  /** The size and state of a trace decide how soon its next change is analysed. */
  noteResults({ traces }: Report): void {
    for (const [traceId, result] of traces) this.#schedule.noteResult(traceId, result);
  }
}

const firstArrival = (countdowns: Set<Countdown>): number =>
  Math.min(...Array.from(countdowns, ({ receivedAt }) => receivedAt));

async function countDown(countdown: Countdown): Promise<void> {
  if (--countdown.remaining === 0) await countdown.acknowledge();
}
