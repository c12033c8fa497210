import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { PENDING_TRACE } from "../../src/store/views.ts";
import type { EncodedBatch } from "../spool/encoded-batch.ts";
import type { AnnotationLinker } from "./annotation-linker.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Job, Report } from "./job.ts";
import { RING_BYTES } from "./record-cache.ts";
import { type Progress, Schedule, SETTLE_MS } from "./schedule.ts";

/** If the writer got further ahead than this, it would overwrite cached records before the analysis read them. */
const MAX_UNREAD_BYTES = RING_BYTES / 6;
const MAX_BACKPRESSURE_MS = 5000;

/** Counts the traces of a spool segment that still await analysis. At zero, the segment is acknowledged. */
interface Countdown {
  remaining: number;
  /** When the segment's first batch arrived, in epoch milliseconds. */
  receivedAt: number;
  acknowledge(): Promise<void>;
}

/** Holds the traces that have new records in ClickHouse, and hands each to the dispatcher when it is due. */
export class AnalysisQueue {
  readonly #dispatcher: Dispatcher;
  readonly #linker: AnnotationLinker;
  readonly #schedule = new Schedule<Countdown>();
  readonly #mutex = pLimit(1);
  /** The bytes that were put into the worker's cache since the last pass began. */
  #unreadBytes = 0;

  constructor(dispatcher: Dispatcher, linker: AnnotationLinker) {
    this.#dispatcher = dispatcher;
    this.#linker = linker;
  }

  async waitForRoom(): Promise<boolean> {
    if (this.#schedule.isFull) return false;
    if (this.#unreadBytes > MAX_UNREAD_BYTES) {
      // A failed pass must not stop the writer. The analysis loop tries it again, and logs the error.
      const pass = this.#runPass(Date.now() + SETTLE_MS).catch(() => {});
      await Promise.race([pass, sleep(MAX_BACKPRESSURE_MS, undefined, { ref: false })]);
    }
    return true;
  }

  /** Schedules the traces of batches that were just stored. `acknowledge` is called once all of them are analysed. */
  add(batches: EncodedBatch[], acknowledge: () => Promise<void>): Promise<void> {
    const summaries = batches.flatMap(({ summary }) => summary ?? []);
    for (const { entries, observations } of summaries) this.#unreadBytes += entries.length + observations.length;
    this.#dispatcher.worker.cache(summaries);

    const receivedAt = batches.reduce((min, { manifest }) => Math.min(min, manifest.receivedAt ?? 0), Date.now());
    // The count starts at one for this call itself, so that a segment with no traces is acknowledged too.
    const countdown = { remaining: 1, receivedAt, acknowledge };
    const now = Date.now();
    for (const { manifest } of batches) {
      const partsEnded = new Set(manifest.partsEnded);
      for (const [traceId, hasRoot] of manifest.traces) {
        const withoutRoot: Progress = partsEnded.has(traceId) ? "part ended" : "in progress";
        const progress = hasRoot || traceId === PENDING_TRACE ? "root ended" : withoutRoot;
        if (this.#schedule.add(traceId, progress, countdown, now)) countdown.remaining++;
      }
    }
    return countDown(countdown);
  }

  /** Analyses the traces that are due at `now`. With infinity, that is all of them. */
  async analyseDue(now: number): Promise<void> {
    await this.#runPass(now);
    // A backlog of open runs takes several passes, and each also takes the runs that have ended meanwhile.
    while (this.#schedule.isBehind) await this.#runPass(Math.max(now, Date.now()));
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
