import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { Redactor } from "../src/redaction/redactor.ts";
import { sum } from "../src/statistics/sums.ts";
import { SETTLE_MS } from "../src/store/changed-runs.ts";
import type { Address } from "../src/store/database.ts";
import { deleteSuperseded } from "../src/store/erasure.ts";
import { hasFailedAnalyses } from "../src/store/failed-analyses.ts";
import { eraseLateRecords } from "../src/store/late-erasure.ts";
import { ProblemRollup } from "../src/store/problem-rollup.ts";
import { eraseExpiredReviews } from "../src/store/reviews.ts";
import { Rollups } from "../src/store/rollups.ts";
import { hasOpenRuns, recentlyEndedTraces } from "../src/store/runs.ts";
import type { Storage } from "../src/store/storage.ts";
import type { AnalysisThreads } from "./analysis/analysis-thread.ts";
import { AnnotationLinker } from "./analysis/annotation-linker.ts";
import { Dispatcher } from "./analysis/dispatcher.ts";
import { OnDemandAnalysis } from "./analysis/on-demand.ts";
import { closeQuietRuns, retryFailedTraces } from "./analysis/periodic-jobs.ts";
import { AnalysisQueue } from "./analysis/queue.ts";
import { ReadBackRate } from "./analysis/read-back-rate.ts";
import { TraceLinker } from "./analysis/trace-linker.ts";
import type { Config } from "./config.ts";
import { RateLimiter } from "./ingest/rate-limiter.ts";
import { Receiver } from "./ingest/receiver.ts";
import type { Activity } from "./runtime/activity.ts";
import { cycleStart, nextTick, PEER_WRITE_MS } from "./runtime/cycle.ts";
import type { Metrics } from "./runtime/metrics.ts";
import { repeat } from "./runtime/repeat.ts";
import type { Spool } from "./spool/spool.ts";
import { Writer } from "./writer/writer.ts";

/** Hears how the pipeline's stages fare. */
export interface PipelineObserver {
  /** Runs one round of a stage, and notes whether it failed. No run is stored while an essential stage fails. */
  watch<Result>(stage: string, isEssential: boolean, task: () => Promise<Result>): Promise<Result>;
  /** How many records of a spool segment were stored, and how many ClickHouse rejected. */
  noteSegment(stored: number, setAside: number): void;
}

export interface PipelineOptions {
  spool: Spool;
  storage: Storage;
  /** The analysis thread opens its own connection to this ClickHouse. */
  address: Address;
  /** The collector's data folder. */
  data: string;
  config: Config;
  quietMs: number;
  metrics: Metrics;
  log: Logger;
  observer?: PipelineObserver;
  threads?: AnalysisThreads;
  /** With this, the background loops run only while there is work. Without it, they poll. */
  activity?: Activity;
}

const WRITING = "writing to ClickHouse";
const ANALYSING = "analysing runs";
const LARGE_TRACE_INTERVAL_MS = 1000;
const SWEEP_INTERVAL_MS = 10_000;
const ROLLUP_INTERVAL_MS = 60_000;
const EXPIRY_INTERVAL_MS = 6 * 3_600_000;
const ALL_DUE = Number.POSITIVE_INFINITY;

/** Wires the stages that a span passes through: receiver → spool → writer → analysis. */
export class Pipeline {
  /** When the last `flush` ended, in epoch milliseconds. */
  flushedAt = 0;
  readonly rateLimiter: RateLimiter;
  /** When this collector last stored a run. */
  analysedAt = 0;
  readonly receiver: Receiver;
  readonly dispatcher: Dispatcher;
  readonly onDemand: OnDemandAnalysis;
  readonly traceLinker: TraceLinker;
  readonly #linker: AnnotationLinker;
  readonly #writer: Writer;
  readonly #queue: AnalysisQueue;
  readonly #options: PipelineOptions;
  readonly #stopping = new AbortController();
  #lookedForEndsAt = Date.now();

  constructor(options: PipelineOptions) {
    const { spool, storage, address, data, config, quietMs, metrics, log, observer, threads, activity } = options;
    this.#options = options;
    const onAppend = () => activity?.note();
    const redactor = new Redactor(config.redaction);
    this.rateLimiter = new RateLimiter(config.limits);
    const readBackRate = new ReadBackRate();
    this.receiver = new Receiver({
      spool,
      redactor,
      rateLimiter: this.rateLimiter,
      storesObservations: () => readBackRate.isHigh(Date.now()),
      onAppend,
      metrics,
      log,
    });
    this.dispatcher = new Dispatcher({
      analysis: { address, scratchFolder: data, prices: config.prices, policy: config.policy },
      threads,
      storage,
      quietSince: () => this.#quietSince(),
      onAnalysed: (report) => {
        activity?.note();
        if (Number.isFinite(report.version)) this.analysedAt = Date.now();
        const analysed = sum([...report.traces.values()], ({ records }) => records);
        readBackRate.note(report.readBack, analysed, Date.now());
        this.#queue.noteResults(report);
        this.#linker.include({ runVersionSince: report.version });
        this.traceLinker.include(report.version);
      },
      metrics,
      log,
    });
    this.onDemand = new OnDemandAnalysis(this.dispatcher);
    this.#linker = new AnnotationLinker(storage, this.dispatcher);
    this.traceLinker = new TraceLinker(storage, this.dispatcher);
    this.#queue = new AnalysisQueue(this.dispatcher, this.#linker, quietMs);
    const onInserted = (stored: number, setAside: number) => observer?.noteSegment(stored, setAside);
    this.#writer = new Writer({ spool, storage, consumer: this.#queue, onInserted, metrics, log });
  }

  /** Starts the background loops. */
  start(): void {
    const { spool, storage, quietMs, log, activity } = this.#options;
    // Every loop listens to this signal, and Node would warn of a leak at the eleventh.
    setMaxListeners(0, this.#stopping.signal);
    const every = (name: string, interval: Parameters<typeof repeat>[1], task: () => Promise<unknown>) =>
      void repeat(name, interval, () => this.#watch(name, task), this.#stopping.signal, log, activity);
    if (spool.bytes > 0) activity?.note();
    every(WRITING, nextTick, () => {
      if (spool.bytes > 0) activity?.note();
      return this.#writer.writeDue();
    });
    every(ANALYSING, nextTick, async () => {
      await this.#queue.analyseDue(() => this.#analysisTime());
      this.#writer.noteConsumerIsCurrent();
    });
    every("analysing large traces", LARGE_TRACE_INTERVAL_MS, async () => {
      await this.dispatcher.analyseLargeTraces(spool.halfFull ? ALL_DUE : Date.now());
      if (this.dispatcher.hasLargeTraces) activity?.note();
    });
    every("closing quiet runs", Math.min(SWEEP_INTERVAL_MS, quietMs), async () => {
      await retryFailedTraces(await storage.database(), this.dispatcher, false);
      await closeQuietRuns(await storage.database(), this.dispatcher, this.#quietSince());
      await this.#linker.link();
      if (activity && (await this.#hasWorkAhead())) activity.note();
    });
    every("finding ended runs", SWEEP_INTERVAL_MS, () => this.#findEndedRuns());
    every("linking traces", SWEEP_INTERVAL_MS, () => this.traceLinker.link());
    every("linking earlier traces", SETTLE_MS, () => this.traceLinker.catchUp());
    every("erasing late records", SWEEP_INTERVAL_MS, () => eraseLateRecords(storage));
    every("erasing expired reviews", EXPIRY_INTERVAL_MS, () => eraseExpiredReviews(storage));
    every("rolling up problems", ROLLUP_INTERVAL_MS, async () =>
      new ProblemRollup(await storage.database()).maintain(),
    );
    every("rolling up runs", ROLLUP_INTERVAL_MS, async () => {
      const rollups = new Rollups(await storage.database());
      if (await rollups.maintain((rows) => deleteSuperseded(storage, rows))) activity?.note();
    });
  }

  /**
   * Resolves once everything that was accepted before is stored and analysed. `close` also closes every open run, and
   * retries every trace whose analysis has failed.
   */
  async flush(close: boolean): Promise<void> {
    const database = await this.#options.storage.database();
    if (close) await retryFailedTraces(database, this.dispatcher, true);
    for (let done = false; !done; ) {
      done = await this.#watch(WRITING, () => this.#writer.writeAll());
      await this.#watch(ANALYSING, () => this.#queue.analyseDue(() => ALL_DUE));
    }
    // Each step needs the runs of the step before it, including those of large traces.
    await this.dispatcher.analyseLargeTraces(ALL_DUE);
    await closeQuietRuns(database, this.dispatcher, close ? null : this.#quietSince());
    await this.dispatcher.analyseLargeTraces(ALL_DUE);
    await this.traceLinker.link(close);
    await this.#linker.link();
    await this.dispatcher.analyseLargeTraces(ALL_DUE);
    await eraseLateRecords(this.#options.storage);
    this.flushedAt = Date.now();
  }

  /** Whether this collector has stored records of a trace that are still to be analysed. */
  isScheduled(traceId: string): boolean {
    return this.#queue.has(traceId);
  }

  /** Stops the background loops and flushes. What cannot be flushed stays in the spool for the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#options.spool.seal();
    if (this.#options.spool.sealed.length > 0) await this.flush(false);
  }

  /** Frees the buffers and caches that earlier spans have filled. */
  releaseMemory(): void {
    for (const part of [this.receiver, this.#writer, this.dispatcher]) part.releaseMemory();
  }

  /** Whether something will be due later, even if nothing more arrives. */
  async #hasWorkAhead(): Promise<boolean> {
    if (this.#options.spool.bytes > 0) return true;
    const database = await this.#options.storage.database();
    return (await hasOpenRuns(database)) || hasFailedAnalyses(database);
  }

  #watch<Result>(stage: string, task: () => Promise<Result>): Promise<Result> {
    return this.#options.observer?.watch(stage, stage === WRITING || stage === ANALYSING, task) ?? task();
  }

  /** A run's root span can reach another collector, and this one must then not defer the run's other spans. */
  async #findEndedRuns(): Promise<void> {
    const now = Date.now();
    if (this.#queue.isDeferring) {
      // A row arrives some time after its version is taken, so each look overlaps the one before.
      const withinMs = Math.min(now - this.#lookedForEndsAt + SWEEP_INTERVAL_MS, SETTLE_MS);
      this.#queue.noteEnded(await recentlyEndedTraces(await this.#options.storage.database(), withinMs));
    }
    this.#lookedForEndsAt = now;
  }

  /** The time at which the analysis asks what is due: the end of the last cycle whose records are all stored. */
  #analysisTime(): number {
    // A trace that is not yet due keeps its segments in the spool, so a spool that is filling up makes all of them due.
    if (this.#options.spool.halfFull) return ALL_DUE;
    // The writer waits for a full queue, so the watermark stands still.
    if (this.#queue.isFull) return Date.now();
    // A writer that fails must not hold up what it has stored before.
    const storedUntil = this.#writer.isFailing ? Date.now() : this.#writer.watermark;
    return cycleStart(Math.min(storedUntil, Date.now() - PEER_WRITE_MS));
  }

  /** A run may look quiet only because its other spans are still in the spool, so time counts up to the watermark. */
  #quietSince(): number {
    return this.#writer.watermark - this.#options.quietMs;
  }
}
