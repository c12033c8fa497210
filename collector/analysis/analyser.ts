import pLimit from "p-limit";
import type { Logger } from "pino";
import { inGroups } from "../../src/store/records.ts";
import { openTraces } from "../../src/store/runs.ts";
import type { Storage } from "../../src/store/storage.ts";
import type { Metrics } from "../runtime/metrics.ts";
import type { Job, Report } from "./analysis.ts";
import { linkAnnotations } from "./link-annotations.ts";
import { PoisonError, type WorkerClient } from "./worker-client.ts";

interface AnalyserOptions {
  worker: WorkerClient;
  storage: Storage;
  /** A trace that has received nothing since this time (epoch milliseconds) has gone quiet. */
  quietSince(): number;
  onAnalysed(report: Report): void;
  metrics: Metrics;
  log: Logger;
}

const FAULTS_LOGGED = 3;

/** Runs the analysis of stored traces in the worker thread, one pass at a time. */
export class Analyser {
  readonly #options: AnalyserOptions;
  readonly #mutex = pLimit(1);

  constructor(options: AnalyserOptions) {
    this.#options = options;
  }

  /** Begins once every earlier pass has ended. With `reread`, it ignores the stored observations. */
  analyse(jobs: Job[], reread = false): Promise<Report> {
    return this.#mutex(() => this.#analyse(jobs, reread));
  }

  /** Closes the runs that have gone quiet, or with `all` every open run. No new record prompts that, so it queries. */
  closeQuietRuns(all: boolean): Promise<void> {
    return this.#mutex(async () => {
      const { storage, quietSince } = this.#options;
      const traceIds = await openTraces(await storage.database(), all ? null : quietSince());
      await this.#analyse(traceIds.map((traceId) => ({ traceId, close: all })));
    });
  }

  /** Moves the pending checks and feedback whose runs are now stored into those runs. */
  linkAnnotations(): Promise<void> {
    return this.#mutex(async () =>
      linkAnnotations(await this.#options.storage.database(), (jobs) => this.#analyse(jobs)),
    );
  }

  /** If a group of traces fails for good, halving it finds the trace at fault, and only that one is left out. */
  async #analyse(jobs: Job[], reread = false): Promise<Report> {
    const { worker, quietSince, onAnalysed } = this.#options;
    const pass = { reread, quietSince: quietSince() };
    const total: Report = { traces: new Map(), faults: [] };
    const groups = [...inGroups(jobs)];
    for (const group of groups) {
      try {
        const { traces, faults } = await worker.analyse(group, pass);
        for (const [traceId, counts] of traces) total.traces.set(traceId, counts);
        for (const fault of faults) total.faults.push(fault);
      } catch (error) {
        if (!(error instanceof PoisonError)) throw error;
        if (group.length > 1) groups.push(...inGroups(group, Math.ceil(group.length / 2)));
        else total.faults.push({ source: "analysis", traceId: group[0]?.traceId ?? "", message: error.message });
      }
    }
    this.#record(total);
    onAnalysed(total);
    return total;
  }

  #record({ traces, faults }: Report): void {
    const { metrics, log } = this.#options;
    metrics.analysed.inc([...traces.values()].reduce((sum, { runs }) => sum + runs, 0));
    for (const { source } of faults) metrics.faults.inc({ source });
    // An exception can quote a prompt, so its message is logged only at the debug level.
    for (const { source, traceId, message } of faults.slice(0, FAULTS_LOGGED)) {
      log.error(`${source} failed${traceId && ` on trace ${traceId}`}; --log-level debug shows why`);
      log.debug(message);
    }
  }
}
