import { evaluateRun } from "../../src/detectors/evaluate.ts";
import type { Policy } from "../../src/detectors/policy.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { Prices } from "../../src/pricing/prices.ts";
import type { Run } from "../../src/runs/run.ts";
import { StoredBaseline } from "../../src/store/baselines.ts";
import { type Address, Database } from "../../src/store/database.ts";
import { loadTraces, type RecordSummary, type StoredTrace } from "../../src/store/records.ts";
import { nextVersion, RunChanges } from "../../src/store/runs.ts";
import type { Config } from "../config.ts";
import {
  countOwnRecords,
  expiredRuns,
  hasNoContent,
  lastArrival,
  type ReadTrace,
  readMissing,
  recordOwners,
  runsOf,
  withObservations,
} from "./assembly.ts";
import { RecordCache, type RingSlice } from "./record-cache.ts";
import type { RingBuffer } from "./ring-buffer.ts";
import { RunWriter } from "./run-writer.ts";
import { SpillCache } from "./spill-cache.ts";

export interface AnalysisOptions {
  address: Address;
  /** The folder for the spill cache's temporary files. */
  scratchFolder: string;
  prices: Config["prices"];
  policy: Policy;
}

export interface Job {
  traceId: string;
  /** Close its open runs, even if the quiet period has not passed. */
  close?: boolean;
  /** Skip the trace if it has fewer records of its own than this, because then some have expired. */
  minRecords?: number;
}

export interface Pass {
  /** Read every record again as it was sent, and ignore its stored observation. */
  reread: boolean;
  /** A trace that nothing has arrived for since this time has gone quiet. */
  quietSince: number;
}

export interface Report {
  /** The traces that were analysed, with how many records each has and how many of its runs were replaced. */
  traces: Map<string, { records: number; runs: number; open: boolean }>;
  /** The exceptions that were caught. Each costs only the results of the part that threw. */
  faults: { source: string; traceId: string; message: string }[];
}

/** Traces with content are analysed in batches of about this size, which bounds the memory. */
const BATCH_CHARACTERS = 2 ** 20;
/** The size that is assumed for a record whose observation has not been read yet. */
const MIN_RECORD_CHARACTERS = 500;

/**
 * Loads each trace whole, assembles and labels its runs, and replaces their rows. The result therefore never depends on
 * how the trace arrived. This class runs in the worker thread.
 */
export class Analysis {
  readonly #database: Database;
  readonly #storedBaseline: StoredBaseline;
  readonly #cache: RecordCache;
  /** A pass that succeeds leaves its buffers empty, and the next pass reuses them. */
  readonly #changesPool: RunChanges[] = [];
  readonly #prices: Prices;
  readonly #options: AnalysisOptions;

  constructor(options: AnalysisOptions, ring: RingBuffer) {
    this.#database = new Database(options.address);
    this.#storedBaseline = new StoredBaseline(this.#database);
    this.#cache = new RecordCache(this.#database, ring, new SpillCache(options.scratchFolder));
    this.#prices = new Prices(options.prices);
    this.#options = options;
  }

  /** Indexes records that the writer has just stored and put into the ring buffer. */
  addToCache(slice: RingSlice): void {
    this.#cache.add(slice);
  }

  async analyse(list: Job[], { reread, quietSince }: Pass): Promise<Report> {
    const jobs = new Map(list.map((job) => [job.traceId, job]));
    const report: Report = { traces: new Map(), faults: [] };
    const version = await nextVersion(this.#database);
    const changes = this.#changesPool.pop() ?? new RunChanges();
    const writer = new RunWriter(this.#database, changes, version, reread);
    // A stale baseline affects only `tool_schema_drift`, so a failed refresh must not stop the pass.
    await this.#storedBaseline
      .refresh(Date.now())
      .catch((error) => report.faults.push({ source: "baseline", traceId: "", message: errorMessage(error) }));

    const isQuiet = (trace: StoredTrace) => jobs.get(trace.id)?.close || lastArrival(trace) <= quietSince;
    const label = (traces: ReadTrace[]) => this.#label(traces, isQuiet, writer, report);
    let batch: ReadTrace[] = [];
    let characters = 0;
    const labelBatch = async () => {
      await readMissing(this.#database, batch);
      label(batch);
      [batch, characters] = [[], 0];
    };

    for await (const stored of this.#cache.load([...jobs.keys()])) {
      if (countOwnRecords(stored) < (jobs.get(stored.id)?.minRecords ?? 0)) continue;
      const trace = withObservations(stored, reread);
      // A trace without content needs no query and adds nothing to the baseline. It is labelled at once, so that its
      // objects die young and cost the garbage collector nothing.
      if (hasNoContent(trace)) {
        label([trace]);
      } else {
        batch.push(trace);
        for (const { observation } of trace.records) characters += Math.max(observation.length, MIN_RECORD_CHARACTERS);
        if (characters >= BATCH_CHARACTERS) await labelBatch();
      }
      if (writer.full) await writer.save();
    }
    await labelBatch();
    await writer.save();
    this.#changesPool.push(changes);
    return report;
  }

  /** Returns a run with the content of its steps, which the table of runs does not keep. */
  async loadRun(traceId: string, runId: string): Promise<Run | null> {
    const trace = await this.#read(traceId);
    return (trace && runsOf(trace, this.#prices, true).find((run) => run.id === runId)) ?? null;
  }

  /** Returns the stored records that belong to these runs of a trace. */
  async recordsOfRuns(traceId: string, runIds: string[]): Promise<RecordSummary[]> {
    const trace = await this.#read(traceId);
    if (!trace) return [];
    if (trace.truncated) throw new Error("the run shares a trace that is too large to take apart");
    const owners = recordOwners(trace);
    const wanted = new Set<string | undefined>(runIds);
    return trace.records.filter((_, i) => wanted.has(owners[i]));
  }

  async #read(traceId: string): Promise<ReadTrace | undefined> {
    for await (const stored of loadTraces(this.#database, [traceId])) {
      const trace = withObservations(stored, false);
      await readMissing(this.#database, [trace]);
      return trace;
    }
    return undefined;
  }

  #label(traces: ReadTrace[], isQuiet: (trace: StoredTrace) => boolean, writer: RunWriter, report: Report): void {
    const assembled = traces.flatMap((trace) => {
      const task = () => ({ trace, runs: runsOf(trace, this.#prices, isQuiet(trace)), expired: expiredRuns(trace) });
      return catchFault(report, "assemble", trace, task) ?? [];
    });
    for (const { runs } of assembled) for (const run of runs) this.#storedBaseline.baseline.learn(run);

    for (const { trace, runs, expired } of assembled) {
      const add = writer.replace(trace, runs, expired);
      const current = runs.filter((run) => !expired.has(run.id));
      for (const run of current) {
        const evaluated = catchFault(report, "judge", trace, () => this.#evaluate(run, report));
        if (evaluated) add(evaluated);
      }
      const open = runs.some((run) => run.ending === "open");
      if (!open) this.#cache.finish(trace.id);
      report.traces.set(trace.id, { records: trace.records.length, runs: current.length, open });
    }
  }

  #evaluate(run: Run, report: Report): ReturnType<typeof evaluateRun> {
    return evaluateRun(run, {
      policy: this.#options.policy,
      baseline: this.#storedBaseline.baseline,
      onError: (source, error) => report.faults.push({ source, traceId: run.traceId, message: errorMessage(error) }),
    });
  }
}

/** An exception on one trace must not block the other traces, or the spool behind them. */
function catchFault<Result>(
  report: Report,
  source: string,
  trace: StoredTrace,
  task: () => Result,
): Result | undefined {
  try {
    return task();
  } catch (error) {
    report.faults.push({ source, traceId: trace.id, message: errorMessage(error) });
    return undefined;
  }
}
