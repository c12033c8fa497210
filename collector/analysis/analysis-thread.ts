import { Worker } from "node:worker_threads";
import { ReportError } from "../../src/reports/report-error.ts";
import { ClickHouseError, UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { builtFile } from "../runtime/built-files.ts";
import { RING_BYTES } from "./record-cache.ts";
import { RingBuffer } from "./ring-buffer.ts";
import type { AnalysisOptions, TraceAnalyser } from "./trace-analyser.ts";

export interface WorkerRequest {
  id: number;
  /** The thread has one analyser for each project, under the name of its database. */
  database: string;
  /** Present if the thread has no analyser for that database yet. */
  options?: AnalysisOptions;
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

/** A worker thread that all projects share. It starts at the first call, and again if it dies. */
export class AnalysisThread {
  readonly ring: RingBuffer;
  readonly #pending = new Map<number, { database: string; resolve(result: never): void; reject(error: Error): void }>();
  /** The databases for which the thread has an analyser. */
  readonly #databases = new Set<string>();
  #worker: Worker | undefined;
  #lastId = 0;

  constructor(cacheBytes: number) {
    this.ring = RingBuffer.ofSize(cacheBytes);
  }

  call<Result>(options: AnalysisOptions, method: keyof TraceAnalyser, parameters: unknown[]): Promise<Result> {
    this.#worker ??= this.#start();
    const { database } = options.address;
    const request: WorkerRequest = { id: ++this.#lastId, database, method, parameters };
    if (!this.#databases.has(database)) request.options = options;
    this.#databases.add(database);
    this.#worker.postMessage(request);
    return new Promise((resolve, reject) => this.#pending.set(request.id, { database, resolve, reject }));
  }

  /** Frees a project's analyser, unless it is at work. The next call builds a new one. */
  release(options: AnalysisOptions): void {
    const { database } = options.address;
    if (!this.#databases.has(database) || [...this.#pending.values()].some((each) => each.database === database))
      return;
    this.call(options, "close", []).catch(() => {});
    this.#databases.delete(database);
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  #start(): Worker {
    const worker = new Worker(builtFile("analysis.js"), { workerData: this.ring.memory });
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
      this.#databases.clear();
      for (const caller of this.#pending.values()) caller.reject(cause);
      this.#pending.clear();
    });
    return worker;
  }
}

/** Large traces have a thread of their own, so that they never delay the ordinary ones. */
export class AnalysisThreads {
  readonly ordinary = new AnalysisThread(RING_BYTES);
  readonly large = new AnalysisThread(0);

  async stop(): Promise<void> {
    await Promise.all([this.ordinary.stop(), this.large.stop()]);
  }
}
