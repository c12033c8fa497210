import type { Logger } from "pino";
import { Redactor } from "../src/redaction/redactor.ts";
import type { Address } from "../src/store/database.ts";
import type { Storage } from "../src/store/storage.ts";
import { Analyser } from "./analysis/analyser.ts";
import { AnalysisQueue } from "./analysis/queue.ts";
import { WorkerClient } from "./analysis/worker-client.ts";
import type { Config } from "./config.ts";
import { Receiver } from "./ingest/receiver.ts";
import type { Metrics } from "./runtime/metrics.ts";
import { repeat } from "./runtime/repeat.ts";
import type { Spool } from "./spool/spool.ts";
import { Writer } from "./writer/writer.ts";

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
}

const WRITE_INTERVAL_MS = 1000;
const ANALYSIS_INTERVAL_MS = 1000;
const SWEEP_INTERVAL_MS = 10_000;

/** Wires the stages that a span passes through: receiver → spool → writer → analysis queue → analyser. */
export class Pipeline {
  readonly receiver: Receiver;
  readonly analyser: Analyser;
  readonly worker: WorkerClient;
  readonly #writer: Writer;
  readonly #queue: AnalysisQueue;
  readonly #options: PipelineOptions;
  readonly #stopping = new AbortController();

  constructor(options: PipelineOptions) {
    const { spool, storage, address, data, config, quietMs, metrics, log } = options;
    this.#options = options;
    this.receiver = new Receiver({ spool, redactor: new Redactor(config.redaction), metrics, log });
    this.worker = new WorkerClient({ address, scratchFolder: data, prices: config.prices, policy: config.policy });
    this.analyser = new Analyser({
      worker: this.worker,
      storage,
      // A run may look quiet only because its other spans are still in the spool, so time counts up to the watermark.
      quietSince: () => this.#writer.watermark - quietMs,
      onAnalysed: (report) => this.#queue.noteResults(report),
      metrics,
      log,
    });
    this.#queue = new AnalysisQueue(this.analyser, this.worker);
    this.#writer = new Writer({ spool, storage, consumer: this.#queue, metrics, log });
  }

  /** Starts the background loops. */
  start(): void {
    const { spool, quietMs, log } = this.#options;
    const every = (name: string, ms: number, task: () => Promise<unknown>) =>
      void repeat(name, ms, task, this.#stopping.signal, log);
    every("writing to ClickHouse", WRITE_INTERVAL_MS, () => this.#writer.writeAll());
    // A trace that is not yet due keeps its segments in the spool, so a spool that is filling up makes all of them due.
    every("analysing runs", ANALYSIS_INTERVAL_MS, () =>
      this.#queue.analyseDue(spool.halfFull ? Number.POSITIVE_INFINITY : Date.now()),
    );
    every("closing quiet runs", Math.min(SWEEP_INTERVAL_MS, quietMs), () => this.#sweep(false));
  }

  /** Resolves once everything that was accepted before is stored and analysed. `close` also closes every open run. */
  async flush(close: boolean): Promise<void> {
    for (let done = false; !done; ) {
      done = await this.#writer.writeAll();
      await this.#queue.analyseDue(Number.POSITIVE_INFINITY);
    }
    await this.#sweep(close);
  }

  /** Stops the background loops and flushes. What cannot be flushed stays in the spool for the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#options.spool.seal();
    if (this.#options.spool.sealed.length > 0) await this.flush(false);
  }

  async #sweep(close: boolean): Promise<void> {
    await this.analyser.closeQuietRuns(close);
    await this.analyser.linkAnnotations();
  }
}
