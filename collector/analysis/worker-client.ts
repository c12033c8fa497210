import { Worker } from "node:worker_threads";
import type { BatchSummary } from "../../src/store/batch-summary.ts";
import { builtFile } from "../runtime/built-files.ts";
import type { Analysis, AnalysisOptions } from "./analysis.ts";
import { RING_BYTES, writeSummaries } from "./record-cache.ts";
import { RingBuffer } from "./ring-buffer.ts";

export interface WorkerRequest {
  id: number;
  method: keyof Analysis;
  parameters: unknown[];
}

export type WorkerResponse = { id: number; result: unknown } | { id: number; error: string; poison: boolean };

/** The same traces would fail again: they took the thread's memory, met a bug, or ClickHouse refuses their runs. */
export class PoisonError extends Error {}

/** `Analysis`, in a thread of its own that is started again if it dies. */
export class WorkerClient implements Omit<Analysis, "note"> {
  readonly #options: AnalysisOptions;
  readonly #open = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  readonly #ring = RingBuffer.ofSize(RING_BYTES);
  #worker: Worker | undefined;
  #lastId = 0;

  constructor(options: AnalysisOptions) {
    this.#options = options;
  }

  readonly analyse: Analysis["analyse"] = (...parameters) => this.#ask("analyse", parameters);
  readonly inspect: Analysis["inspect"] = (...parameters) => this.#ask("inspect", parameters);
  readonly members: Analysis["members"] = (...parameters) => this.#ask("members", parameters);

  /** Passes on what has just been stored. What is lost on the way is read from ClickHouse. */
  cache(digests: BatchSummary[]): void {
    const shipment = writeSummaries(this.#ring, digests);
    if (shipment) this.#ask("note", [shipment]).catch(() => {});
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  #ask<Result>(method: keyof Analysis, parameters: unknown[]): Promise<Result> {
    this.#worker ??= this.#start();
    const question: WorkerRequest = { id: ++this.#lastId, method, parameters };
    this.#worker.postMessage(question);
    return new Promise((resolve, reject) => this.#open.set(question.id, { resolve, reject }));
  }

  #start(): Worker {
    const worker = new Worker(builtFile("analysis.js"), { workerData: [this.#options, this.#ring.memory] });
    let cause = new Error("the analysis was stopped");
    worker.on("message", (answer: WorkerResponse) => {
      const asker = this.#open.get(answer.id);
      this.#open.delete(answer.id);
      if ("error" in answer) asker?.reject(new (answer.poison ? PoisonError : Error)(answer.error));
      else asker?.resolve(answer.result as never);
    });
    worker.on("error", (error) => {
      const isMemory = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
      cause = isMemory ? new PoisonError(error.message) : error;
    });
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const asker of this.#open.values()) asker.reject(cause);
      this.#open.clear();
    });
    return worker;
  }
}
