import { Worker } from "node:worker_threads";
import { ReportError } from "../../src/reports/report-error.ts";
import type { BatchSummary } from "../../src/store/batch-summary.ts";
import { ClickHouseError, UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { builtFile } from "../runtime/built-files.ts";
import { writeSummaries } from "./record-cache.ts";
import { RingBuffer } from "./ring-buffer.ts";
import type { AnalysisOptions, TraceAnalyser } from "./trace-analyser.ts";

export interface WorkerRequest {
  id: number;
  method: keyof TraceAnalyser;
  parameters: unknown[];
}

interface WorkerFailure {
  id: number;
  error: string;
  kind: ErrorKind;
  /** Set if the error is ClickHouse's. */
  server?: Pick<ClickHouseError, "code" | "type">;
  stack?: string;
}

export type WorkerResponse = { id: number; result: unknown } | WorkerFailure;

/**
 * A retry of the same traces would fail too: they exhaust the memory, trigger a bug, or ClickHouse rejects their rows.
 */
export class PoisonError extends Error {}

/** An error loses its class on its way between threads, so its kind is sent by name. */
const ERROR_CLASSES = { poison: PoisonError, outage: UnavailableError, report: ReportError, other: Error };
export type ErrorKind = keyof typeof ERROR_CLASSES;

function errorOf({ error: message, kind, server, stack }: WorkerFailure): Error {
  const error =
    server && kind === "outage" ? new ClickHouseError({ ...server, message }) : new ERROR_CLASSES[kind](message);
  return Object.assign(error, { stack });
}

/** Calls `TraceAnalyser` in a worker thread, and starts a new thread if that one dies. */
export class WorkerClient implements Omit<TraceAnalyser, "addToCache"> {
  readonly #options: AnalysisOptions;
  readonly #pending = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  readonly #ring: RingBuffer;
  #worker: Worker | undefined;
  #lastId = 0;

  constructor(options: AnalysisOptions, cacheBytes: number) {
    this.#options = options;
    this.#ring = RingBuffer.ofSize(cacheBytes);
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
  cache(summaries: BatchSummary[]): void {
    const slice = writeSummaries(this.#ring, summaries);
    if (slice) this.#call("addToCache", [slice]).catch(() => {});
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  #call<Result>(method: keyof TraceAnalyser, parameters: unknown[]): Promise<Result> {
    this.#worker ??= this.#start();
    const request: WorkerRequest = { id: ++this.#lastId, method, parameters };
    this.#worker.postMessage(request);
    return new Promise((resolve, reject) => this.#pending.set(request.id, { resolve, reject }));
  }

  #start(): Worker {
    const worker = new Worker(builtFile("analysis.js"), { workerData: [this.#options, this.#ring.memory] });
    let cause = new UnavailableError("the analysis was stopped");
    worker.on("message", (response: WorkerResponse) => {
      const caller = this.#pending.get(response.id);
      this.#pending.delete(response.id);
      if ("error" in response) caller?.reject(errorOf(response));
      else caller?.resolve(response.result as never);
    });
    worker.on("error", (error) => {
      const isMemory = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
      cause = isMemory ? new PoisonError(error.message) : error;
    });
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const caller of this.#pending.values()) caller.reject(cause);
      this.#pending.clear();
    });
    return worker;
  }
}
