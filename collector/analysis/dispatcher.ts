import pLimit from "p-limit";
import type { Logger } from "pino";
import { sum } from "../../src/statistics/sums.ts";
import { recordFailedAnalyses } from "../../src/store/failed-analyses.ts";
import { inGroups } from "../../src/store/records.ts";
import type { Storage } from "../../src/store/storage.ts";
import type { Metrics } from "../runtime/metrics.ts";
import { AnalysisThreads, PoisonError } from "./analysis-thread.ts";
import { addReport, emptyReport, type Job, type Pass, type Report } from "./job.ts";
import { LargeTraceQueue } from "./large-trace-queue.ts";
import type { AnalysisOptions } from "./trace-analyser.ts";
import { WorkerClient } from "./worker-client.ts";

interface DispatcherOptions {
  analysis: AnalysisOptions;
  /** The threads that it shares with other projects. By default it has its own. */
  threads?: AnalysisThreads;
  storage: Storage;
  /** A trace that has received nothing since this time (epoch milliseconds) has gone quiet. */
  quietSince(): number;
  /** Called after each pass that had a job. */
  onAnalysed(report: Report): void;
  metrics: Metrics;
  log: Logger;
}

const FAULTS_LOGGED = 3;

/**
 * Runs the analysis of stored traces. Ordinary traces are analysed in one worker thread, one pass at a time. Large
 * traces go to a second thread, which starts when the first one appears, so that they never delay the ordinary ones.
 */
export class Dispatcher {
  readonly worker: WorkerClient;
  readonly #largeTraceWorker: WorkerClient;
  readonly #largeTraces: LargeTraceQueue;
  readonly #threads: AnalysisThreads;
  readonly #options: DispatcherOptions;
  readonly #mutex = pLimit(1);

  constructor(options: DispatcherOptions) {
    this.#options = options;
    this.#threads = options.threads ?? new AnalysisThreads();
    this.worker = new WorkerClient(options.analysis, this.#threads.ordinary);
    this.#largeTraceWorker = new WorkerClient(options.analysis, this.#threads.large);
    this.#largeTraces = new LargeTraceQueue((job, reread) =>
      this.#runPass([job], reread, (_, pass) => this.#largeTraceWorker.analyseLarge(job, pass)),
    );
  }

  /**
   * Analyses the ordinary traces now, and queues the large ones. `onAnalysed` is called once with all the ordinary
   * jobs, and later with each large one.
   */
  async submit(
    jobs: Job[],
    onAnalysed: (jobs: Job[], report: Report) => Promise<void> | void,
    reread = false,
  ): Promise<void> {
    const report = await this.#mutex(() => this.#runPass(jobs, reread, this.worker.analyse));
    const isLarge = ({ traceId }: Job) => report.largeTraces.has(traceId);
    for (const job of jobs.filter(isLarge)) this.#largeTraces.add(job, reread, (own) => onAnalysed([job], own));
    await onAnalysed(
      jobs.filter((job) => !isLarge(job)),
      report,
    );
  }

  /** Analyses the queued large traces that are due at `now`. With infinity, that is all of them. */
  analyseLargeTraces(now: number): Promise<void> {
    return this.#largeTraces.runDue(now);
  }

  /** Resolves once these jobs and all earlier ones are done. With `reread`, it ignores the stored observations. */
  async analyse(jobs: Job[], reread = false): Promise<Report> {
    const total = emptyReport();
    await this.submit(jobs, (_, report) => addReport(total, report), reread);
    await this.analyseLargeTraces(Number.POSITIVE_INFINITY);
    return total;
  }

  get hasLargeTraces(): boolean {
    return !this.#largeTraces.isEmpty;
  }

  /** Drops the caches of the analysis. They are filled again from ClickHouse. */
  releaseMemory(): void {
    this.worker.release();
    this.#largeTraceWorker.release();
  }

  /** Shared threads are stopped by their owner. */
  async stop(): Promise<void> {
    if (!this.#options.threads) await this.#threads.stop();
  }

  /** If a group of traces fails as a whole, halving it finds the trace at fault, and only that one is left out. */
  async #runPass(jobs: Job[], reread: boolean, analyse: (jobs: Job[], pass: Pass) => Promise<Report>): Promise<Report> {
    const { storage, quietSince, onAnalysed } = this.#options;
    const pass = { reread, quietSince: quietSince() };
    const total = emptyReport();
    const groups = [...inGroups(jobs)];
    for (const group of groups) {
      try {
        addReport(total, await analyse(group, pass));
      } catch (error) {
        if (!(error instanceof PoisonError)) throw error;
        const traceId = group[0]?.traceId ?? "";
        if (group.length > 1) groups.push(...inGroups(group, Math.ceil(group.length / 2)));
        else total.faults.push({ source: "analysis", traceId, message: error.message, lostRuns: true });
      }
    }
    // The spool lets go of these traces next, so the failure must be on record before this returns.
    const failed = new Set(total.faults.flatMap(({ traceId, lostRuns }) => (lostRuns ? traceId : [])));
    if (failed.size > 0) await recordFailedAnalyses(await storage.database(), [...failed]);
    this.#logAndCount(total);
    if (jobs.length > 0) onAnalysed(total);
    return total;
  }

  #logAndCount({ traces, faults }: Report): void {
    const { metrics, log } = this.#options;
    metrics.analysed.inc(sum([...traces.values()], ({ runs }) => runs));
    for (const { source } of faults) metrics.faults.inc({ source });
    // An exception can quote a prompt, so its message is logged only at the debug level.
    for (const { source, traceId, message, lostRuns } of faults.slice(0, FAULTS_LOGGED)) {
      const subject = `${source} failed${traceId && ` on trace ${traceId}`}${lostRuns ? ", and will be retried" : ""}`;
      log.error(`${subject}; --log-level debug shows why`);
      log.debug(message);
    }
  }
}
