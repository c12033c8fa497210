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
  complete,
  expiredRuns,
  isBare,
  lastArrival,
  ownRecords,
  type ReadTrace,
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
  /** For files that no one else needs to see. */
  scratchFolder: string;
  prices: Config["prices"];
  policy: Policy;
}

export interface Job {
  traceId: string;
  /** Treat it as having gone quiet, whatever the clock says. */
  close?: boolean;
  /** Leave it alone if it has fewer records of its own than this, because some have expired. */
  minRecords?: number;
}

export interface Pass {
  /** Read every record again from what was sent. */
  reread: boolean;
  /** A trace that nothing has arrived for since this time has gone quiet. */
  quietSince: number;
}

export interface Report {
  /** The traces that were analysed, with how many records each has and how many of its runs were replaced. */
  traces: Map<string, { records: number; runs: number; open: boolean }>;
  /** What threw. Only its own results are lost. */
  faults: { source: string; traceId: string; message: string }[];
}

/** Traces with content are held in memory in portions of about this size. */
const PORTION_CHARACTERS = 2 ** 20;
/** What a record counts for whose observation is still to be read. */
const LEAST_CHARACTERS = 500;

/** Takes traces whole, as ClickHouse has them, and replaces their runs, so the result never depends on how they arrived. */
export class Analysis {
  readonly #database: Database;
  readonly #history: StoredBaseline;
  readonly #recent: RecordCache;
  /** The buffers of a pass that ended well are empty, and serve the next. */
  readonly #spareChanges: RunChanges[] = [];
  readonly #prices: Prices;
  readonly #options: AnalysisOptions;

  constructor(options: AnalysisOptions, ring: RingBuffer) {
    this.#database = new Database(options.address);
    this.#history = new StoredBaseline(this.#database);
    this.#recent = new RecordCache(this.#database, ring, new SpillCache(options.scratchFolder));
    this.#prices = new Prices(options.prices);
    this.#options = options;
  }

  /** Takes note of records that have just been stored. */
  note(shipment: RingSlice): void {
    this.#recent.add(shipment);
  }

  async analyse(list: Job[], { reread, quietSince }: Pass): Promise<Report> {
    const jobs = new Map(list.map((job) => [job.traceId, job]));
    const report: Report = { traces: new Map(), faults: [] };
    const version = await nextVersion(this.#database);
    const changes = this.#spareChanges.pop() ?? new RunChanges();
    const results = new RunWriter(this.#database, changes, version, reread);
    // A stale baseline costs one label, which must not hold up the rest.
    await this.#history
      .refresh(Date.now())
      .catch((error) => report.faults.push({ source: "baseline", traceId: "", message: errorMessage(error) }));

    const isQuiet = (trace: StoredTrace) => jobs.get(trace.id)?.close || lastArrival(trace) <= quietSince;
    const label = (traces: ReadTrace[]) => this.#label(traces, isQuiet, results, report);
    let portion: ReadTrace[] = [];
    let characters = 0;
    const labelPortion = async () => {
      await complete(this.#database, portion);
      label(portion);
      [portion, characters] = [[], 0];
    };

    for await (const stored of this.#recent.load([...jobs.keys()])) {
      if (ownRecords(stored) < (jobs.get(stored.id)?.minRecords ?? 0)) continue;
      const trace = withObservations(stored, reread);
      // What needs no query and teaches the baseline nothing is done at once, since young objects cost nothing to free.
      if (isBare(trace)) {
        label([trace]);
      } else {
        portion.push(trace);
        for (const { observation } of trace.records) characters += Math.max(observation.length, LEAST_CHARACTERS);
        if (characters >= PORTION_CHARACTERS) await labelPortion();
      }
      if (results.full) await results.save();
    }
    await labelPortion();
    await results.save();
    this.#spareChanges.push(changes);
    return report;
  }

  /** A stored run with the content of its steps, which `runs` does not keep. */
  async inspect(traceId: string, runId: string): Promise<Run | null> {
    const trace = await this.#read(traceId);
    return (trace && runsOf(trace, this.#prices, true).find((run) => run.id === runId)) ?? null;
  }

  /** The stored records of some of a trace's runs. */
  async members(traceId: string, runIds: string[]): Promise<RecordSummary[]> {
    const trace = await this.#read(traceId);
    if (!trace) return [];
    if (trace.cut) throw new Error("the run shares a trace that is too large to take apart");
    const owners = recordOwners(trace);
    const wanted = new Set<string | undefined>(runIds);
    return trace.records.filter((_, i) => wanted.has(owners[i]));
  }

  async #read(traceId: string): Promise<ReadTrace | undefined> {
    for await (const stored of loadTraces(this.#database, [traceId])) {
      const trace = withObservations(stored, false);
      await complete(this.#database, [trace]);
      return trace;
    }
    return undefined;
  }

  #label(traces: ReadTrace[], isQuiet: (trace: StoredTrace) => boolean, results: RunWriter, report: Report): void {
    const assembled = traces.flatMap((trace) => {
      const task = () => ({ trace, runs: runsOf(trace, this.#prices, isQuiet(trace)), expired: expiredRuns(trace) });
      return attempt(report, "assemble", trace, task) ?? [];
    });
    for (const { runs } of assembled) for (const run of runs) this.#history.baseline.learn(run);

    for (const { trace, runs, expired } of assembled) {
      const add = results.replace(trace, runs, expired);
      const current = runs.filter((run) => !expired.has(run.id));
      for (const run of current) {
        const judged = attempt(report, "judge", trace, () => this.#judge(run, report));
        if (judged) add(judged);
      }
      const open = runs.some((run) => run.ending === "open");
      if (!open) this.#recent.finish(trace.id);
      report.traces.set(trace.id, { records: trace.records.length, runs: current.length, open });
    }
  }

  #judge(run: Run, report: Report): ReturnType<typeof evaluateRun> {
    return evaluateRun(run, {
      policy: this.#options.policy,
      baseline: this.#history.baseline,
      onError: (source, error) => report.faults.push({ source, traceId: run.traceId, message: errorMessage(error) }),
    });
  }
}

/** A trace that defeats the analysis must not hold up the others, nor the spool behind them. */
function attempt<Result>(report: Report, source: string, trace: StoredTrace, task: () => Result): Result | undefined {
  try {
    return task();
  } catch (error) {
    report.faults.push({ source, traceId: trace.id, message: errorMessage(error) });
    return undefined;
  }
}
