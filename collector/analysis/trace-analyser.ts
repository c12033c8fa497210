import { setImmediate } from "node:timers/promises";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import type { Policy } from "../../src/detectors/policy.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { Prices } from "../../src/pricing/prices.ts";
import { ReportError } from "../../src/reports/report-error.ts";
import type { OtherSpans } from "../../src/reports/span-detail.ts";
import type { Tombstone } from "../../src/runs/erased-records.ts";
import { type Excerpt, excerptOf } from "../../src/runs/excerpt.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import type { SpanChoice } from "../../src/runs/other-spans.ts";
import type { Review } from "../../src/runs/review.ts";
import type { Run } from "../../src/runs/run.ts";
import { StoredBaseline } from "../../src/store/baselines.ts";
import { type Address, Database } from "../../src/store/database.ts";
import { ErasureLog, type PassErasures, saveTombstones } from "../../src/store/erasure-log.ts";
import { loadTraces, type RecordSummary, type StoredTrace } from "../../src/store/records.ts";
import { StoredReviews } from "../../src/store/reviews.ts";
import { nextVersion, RunChanges } from "../../src/store/runs.ts";
import { observationSize } from "../../src/store/stored-observation.ts";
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
import { tombstonesOf, withoutErased } from "./erased-runs.ts";
import { emptyReport, type Job, type Pass, type Report } from "./job.ts";
import { hasExpiredContent, joinTraces, loadGroups } from "./linked-traces.ts";
import { loadOtherSpans } from "./other-spans.ts";
import { RecordCache, type RingSlice } from "./record-cache.ts";
import type { RingBuffer } from "./ring-buffer.ts";
import { RunWriter } from "./run-writer.ts";
import { SpillCache } from "./spill-cache.ts";
import { loadPages } from "./trace-pages.ts";

export interface AnalysisOptions {
  address: Address;
  /** The folder for the spill cache's temporary files. */
  scratchFolder: string;
  prices: Config["prices"];
  policy: Policy;
}

/** Traces with content are analysed in batches of about this size, which bounds the memory. */
const BATCH_CHARACTERS = 2 ** 20;
/** The least size that is assumed for a record, because a small observation that is not stored gives none. */
const MIN_RECORD_CHARACTERS = 500;
/** A pass lets the thread's other work in this often, or the cache would not hear of new records before they are lost. */
const TRACES_PER_TURN = 16;
/** That older records are read back, as after a restart, says little about those that arrive now. */
const RECENT_MS = 3 * 60_000;
/** For traces to which the erasures were already applied. */
const NO_ERASURES: PassErasures = { tombstones: new Map(), users: new Map(), lastUserErasure: 0 };

/**
 * Loads traces, assembles and labels their runs, and replaces their rows. It reads what ClickHouse holds, so the result
 * never depends on how a trace arrived. This class runs in a worker thread.
 */
export class TraceAnalyser {
  readonly #database: Database;
  readonly #storedBaseline: StoredBaseline;
  readonly #cache: RecordCache;
  readonly #spill: SpillCache;
  readonly #erasureLog: ErasureLog;
  readonly #storedReviews: StoredReviews;
  #reviews: ReadonlyMap<string, Review[]> = new Map();
  /** A pass that succeeds leaves its buffers empty, and the next pass reuses them. */
  readonly #changesPool: RunChanges[] = [];
  readonly #prices: Prices;
  readonly #options: AnalysisOptions;

  constructor(options: AnalysisOptions, ring: RingBuffer) {
    this.#database = new Database(options.address);
    this.#storedBaseline = new StoredBaseline(this.#database);
    this.#spill = new SpillCache(options.scratchFolder);
    this.#cache = new RecordCache(this.#database, ring, this.#spill);
    this.#erasureLog = new ErasureLog(this.#database);
    this.#storedReviews = new StoredReviews(this.#database);
    this.#prices = new Prices(options.prices);
    this.#options = options;
  }

  close(): Promise<void> {
    this.#spill.clear();
    return this.#database.close();
  }

  /** Indexes records that the writer has just stored and put into the ring buffer. */
  addToCache(slice: RingSlice): void {
    this.#cache.add(slice);
  }

  /** Analyses each trace whole. It only reports the large ones, which need `analyseLarge`. */
  analyse(list: Job[], pass: Pass): Promise<Report> {
    const jobs = new Map(list.map((job) => [job.traceId, job]));
    return this.#inPass(pass, async (writer, report) => {
      const isQuiet = (trace: ReadTrace) => jobs.get(trace.id)?.close || lastArrival(trace) <= pass.quietSince;
      const erasures = await this.#erasureLog.load([...jobs.keys()]);
      const label = (traces: ReadTrace[]) => this.#label(traces, erasures, isQuiet, writer, report);
      const linked: string[] = [];
      let batch: ReadTrace[] = [];
      let characters = 0;
      let loaded = 0;
      const labelBatch = async () => {
        await readMissing(this.#database, batch);
        label(batch);
        [batch, characters] = [[], 0];
      };
      const countReadBack = ({ records }: StoredTrace) => {
        const since = Date.now() - RECENT_MS;
        if (!pass.reread) report.readBack += records.filter(({ receivedAt }) => receivedAt > since).length;
      };

      for await (const stored of this.#cache.load([...jobs.keys()], countReadBack)) {
        if (stored.isLarge) report.largeTraces.add(stored.id);
        if (stored.isLarge || countOwnRecords(stored) < (jobs.get(stored.id)?.minRecords ?? 0)) continue;
        const trace = withObservations(stored, pass.reread);
        // A trace without content needs no query and adds nothing to the baseline. It is labelled at once, so that its
        // objects die young and cost the garbage collector nothing.
        if (trace.links) {
          linked.push(trace.id);
        } else if (hasNoContent(trace)) {
          label([trace]);
        } else {
          batch.push(trace);
          characters += charactersOf(trace);
          if (characters >= BATCH_CHARACTERS) await labelBatch();
        }
        if (writer.full) await writer.save();
        if (++loaded % TRACES_PER_TURN === 0) await setImmediate();
      }
      await labelBatch();
      if (linked.length > 0) await this.#analyseLinked(linked, jobs, pass, writer, report);
    });
  }

  /** Replaces the runs of these traces and of all that are linked with them, because a run can move between them. */
  async #analyseLinked(
    ids: string[],
    jobs: Map<string, Job>,
    pass: Pass,
    writer: RunWriter,
    report: Report,
  ): Promise<void> {
    for await (const groups of loadGroups(this.#database, ids, pass.reread)) {
      const erasures = await this.#erasureLog.load(groups.flatMap(({ traces }) => traces.map(({ id }) => id)));
      for (const { traces, hasGap } of groups) {
        const [first] = traces;
        // The stored runs are better than what the rest of their records could give.
        const hasExpired = traces.length > 1 && traces.some(hasExpiredContent);
        if (!first || hasExpired || (hasGap && pass.reread)) continue;
        const close = traces.some(({ id }) => jobs.get(id)?.close);
        const isQuiet = (trace: ReadTrace) => close || lastArrival(trace) <= pass.quietSince;
        const join = () =>
          joinTraces(
            traces.map((trace) => withoutErased(trace, erasures)),
            this.#prices,
          );
        this.#label(catchFault(report, "assemble", first, join) ?? [], NO_ERASURES, isQuiet, writer, report);
      }
      if (writer.full) await writer.save();
    }
  }

  /** Analyses the runs of a large trace that the job's change affects. */
  analyseLarge(job: Job, pass: Pass): Promise<Report> {
    return this.#inPass(pass, async (writer, report) => {
      const isQuiet = (page: ReadTrace) => job.close || lastArrival(page) <= pass.quietSince;
      const erasures = await this.#erasureLog.load([job.traceId]);
      for await (const page of loadPages(this.#database, job.traceId, { ...job, reread: pass.reread })) {
        this.#label([page], erasures, isQuiet, writer, report);
        await writer.save();
      }
    });
  }

  /** Returns a run with the content of its steps, which the table of runs does not keep. */
  async loadRun(traceId: string, runId: string): Promise<Run | null> {
    for await (const trace of this.#read(new Map([[traceId, [runId]]]), false)) {
      const run = runsOf(trace, this.#prices, true).find(({ id }) => id === runId);
      if (run) return run;
    }
    return null;
  }

  /** Returns a run's spans that are not steps, or null if its spans have expired. */
  async otherSpans(traceId: string, runId: string, choice: SpanChoice): Promise<OtherSpans | null> {
    for await (const trace of this.#read(new Map([[traceId, [runId]]]), false)) {
      const found = await loadOtherSpans(this.#database, trace, { runId, prices: this.#prices, ...choice });
      if (found) return found;
    }
    return null;
  }

  /** Returns the excerpts of these runs, in their order. A run whose content has expired has none. */
  async loadExcerpts(runs: { trace_id: string; run_id: string }[]): Promise<(Excerpt | null)[]> {
    const excerpts = new Map<string, Excerpt>();
    const runIds = new Map(
      [...groupBy(runs, (run) => run.trace_id)].map(([traceId, own]) => [traceId, own.map((run) => run.run_id)]),
    );
    for await (const trace of this.#read(runIds, false)) {
      const expired = expiredRuns(trace);
      for (const run of runsOf(trace, this.#prices, true)) {
        if (runIds.get(trace.id)?.includes(run.id) && !expired.has(run.id))
          excerpts.set(trace.id + run.id, excerptOf(run));
      }
    }
    return runs.map((run) => excerpts.get(run.trace_id + run.run_id) ?? null);
  }

  /** Returns the stored records that belong to these runs of a trace. */
  async recordsOfRuns(traceId: string, runIds: string[]): Promise<RecordSummary[]> {
    const records: RecordSummary[] = [];
    for await (const trace of this.#read(new Map([[traceId, runIds]]), true)) {
      const wanted = runIds.filter((id) => trace.page?.hasRun(id) ?? true);
      if (wanted.some((id) => trace.page?.isTruncated(id)))
        throw new ReportError("the run has too many records to be separated from the other runs of its trace");
      const isWanted = new Set<string | undefined>(wanted);
      for (const [i, owner] of recordOwners(trace).entries()) {
        if (isWanted.has(owner)) records.push(trace.records[i] as RecordSummary);
      }
    }
    return records;
  }

  /** Stores what is needed to recognise the late records of these runs. A trace without run ids is taken whole. */
  async leaveTombstones(erased: { traceId: string; runIds: string[] }[]): Promise<void> {
    const wanted = new Map(erased.map(({ traceId, runIds }) => [traceId, runIds]));
    const byTrace = new Map<string, Tombstone[]>();
    for await (const trace of this.#read(wanted, false)) {
      const all = tombstonesOf(trace, wanted.get(trace.id) ?? [], Date.now());
      for (const [traceId, own] of groupBy(all, (one) => one.traceId))
        byTrace.set(traceId, own.map(({ tombstone }) => tombstone).concat(byTrace.get(traceId) ?? []));
    }
    await saveTombstones(this.#database, byTrace);
  }

  /** Takes run ids by trace. Yields a small trace whole and joined, and of a large one the pages that hold its wanted runs. */
  async *#read(wanted: Map<string, string[]>, allLeaves: boolean): AsyncGenerator<ReadTrace> {
    const linked: string[] = [];
    let batch: ReadTrace[] = [];
    let characters = 0;
    for await (const stored of loadTraces(this.#database, [...wanted.keys()])) {
      if (stored.isLarge) {
        yield* loadPages(this.#database, stored.id, { change: { runIds: wanted.get(stored.id) ?? [] }, allLeaves });
        continue;
      }
      const trace = withObservations(stored, false);
      if (trace.links) {
        linked.push(trace.id);
        continue;
      }
      batch.push(trace);
      characters += charactersOf(stored);
      if (characters < BATCH_CHARACTERS) continue;
      await readMissing(this.#database, batch);
      yield* batch;
      [batch, characters] = [[], 0];
    }
    await readMissing(this.#database, batch);
    yield* batch;
    for await (const groups of loadGroups(this.#database, linked, false)) {
      for (const { traces } of groups) yield* joinTraces(traces, this.#prices).filter(({ id }) => wanted.has(id));
    }
  }

  async #inPass({ reread }: Pass, task: (writer: RunWriter, report: Report) => Promise<void>): Promise<Report> {
    const report = emptyReport();
    const version = await nextVersion(this.#database);
    // They are read after the version is taken, so a row with a later version has never seen older reviews.
    this.#reviews = await this.#storedReviews.load();
    const changes = this.#changesPool.pop() ?? new RunChanges();
    const writer = new RunWriter(this.#database, changes, version, reread);
    // A stale baseline affects only `tool_schema_drift`, so a failed refresh must not stop the pass.
    await this.#storedBaseline
      .refresh(Date.now())
      .catch((error) => report.faults.push({ source: "baseline", traceId: "", message: errorMessage(error) }));
    await task(writer, report);
    await writer.save();
    this.#changesPool.push(changes);
    if ([...report.traces.values()].some(({ runs }) => runs > 0)) report.version = version;
    return report;
  }

  #label(
    traces: ReadTrace[],
    erasures: PassErasures,
    isQuiet: (trace: ReadTrace) => boolean,
    writer: RunWriter,
    report: Report,
  ): void {
    const assembled = traces.flatMap((stored) => {
      const task = () => {
        const trace = withoutErased(stored, erasures);
        return { trace, runs: runsOf(trace, this.#prices, isQuiet(trace)), expired: expiredRuns(trace) };
      };
      return catchFault(report, "assemble", stored, task) ?? [];
    });
    for (const { runs } of assembled) for (const run of runs) this.#storedBaseline.baseline.learn(run);

    for (const { trace, runs, expired } of assembled) {
      const add = writer.replace(trace, runs, expired);
      const current = runs.filter((run) => !expired.has(run.id));
      for (const run of current) {
        // "judge" is the released value of the metric's label for this stage.
        const evaluated = catchFault(report, "judge", trace, () => this.#evaluate(run, report));
        if (evaluated) add(evaluated);
      }
      const open = runs.some((run) => run.ending === "open");
      if (!open) this.#cache.finish(trace.id);
      const {
        runs: earlierRuns = 0,
        expired: earlierExpired = 0,
        open: wasOpen = false,
      } = report.traces.get(trace.id) ?? {};
      report.traces.set(trace.id, {
        records: trace.records.length,
        runs: earlierRuns + current.length,
        expired: earlierExpired + runs.length - current.length,
        open: wasOpen || open,
      });
    }
  }

  #evaluate(run: Run, report: Report): ReturnType<typeof evaluateRun> {
    return evaluateRun(run, {
      policy: this.#options.policy,
      baseline: this.#storedBaseline.baseline,
      reviews: this.#reviewsOf(run),
      onError: (source, error) => report.faults.push({ source, traceId: run.traceId, message: errorMessage(error) }),
    });
  }

  /** A part of a run can have been reviewed before its trace was joined with the others. */
  #reviewsOf({ traceId, links }: Run): Review[] | undefined {
    if (!links?.joined.length) return this.#reviews.get(traceId);
    const traceIds = new Set([traceId, ...links.joined.map((part) => part.traceId)]);
    return [...traceIds].flatMap((id) => this.#reviews.get(id) ?? []);
  }
}

const charactersOf = ({ records }: StoredTrace): number =>
  records.reduce((sum, record) => sum + Math.max(observationSize(record), MIN_RECORD_CHARACTERS), 0);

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
    report.faults.push({ source, traceId: trace.id, message: errorMessage(error), lostRuns: true });
    return undefined;
  }
}
