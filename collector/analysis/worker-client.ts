import type { BatchSummary } from "../../src/store/batch-summary.ts";
import type { AnalysisThread } from "./analysis-thread.ts";
import { writeSummaries } from "./record-cache.ts";
import type { AnalysisOptions, TraceAnalyser } from "./trace-analyser.ts";

/** Calls one project's `TraceAnalyser` in a worker thread. */
export class WorkerClient implements Omit<TraceAnalyser, "addToCache" | "close"> {
  readonly #options: AnalysisOptions;
  readonly #thread: AnalysisThread;

  constructor(options: AnalysisOptions, thread: AnalysisThread) {
    this.#options = options;
    this.#thread = thread;
  }

  readonly analyse: TraceAnalyser["analyse"] = (...parameters) => this.#call("analyse", parameters);
  readonly analyseLarge: TraceAnalyser["analyseLarge"] = (...parameters) => this.#call("analyseLarge", parameters);
  readonly loadRun: TraceAnalyser["loadRun"] = (...parameters) => this.#call("loadRun", parameters);
  readonly otherSpans: TraceAnalyser["otherSpans"] = (...parameters) => this.#call("otherSpans", parameters);
  readonly loadExcerpts: TraceAnalyser["loadExcerpts"] = (...parameters) => this.#call("loadExcerpts", parameters);
  readonly recordsOfRuns: TraceAnalyser["recordsOfRuns"] = (...parameters) => this.#call("recordsOfRuns", parameters);
  readonly leaveTombstones: TraceAnalyser["leaveTombstones"] = (...parameters) =>
    this.#call("leaveTombstones", parameters);

  /** Copies newly stored records into the worker's cache. Whatever is lost on the way is read from ClickHouse. */
  async cache(summaries: BatchSummary[]): Promise<void> {
    const slice = writeSummaries(this.#thread.ring, summaries);
    if (slice) await this.#call("addToCache", [slice]).catch(() => {});
  }

  release(): void {
    this.#thread.release(this.#options);
  }

  #call<Result>(method: keyof TraceAnalyser, parameters: unknown[]): Promise<Result> {
    return this.#thread.call(this.#options, method, parameters);
  }
}
