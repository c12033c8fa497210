import type { EvaluatedRun } from "../../src/runs/finding.ts";
import type { Run } from "../../src/runs/run.ts";
import type { Database } from "../../src/store/database.ts";
import type { StoredTrace } from "../../src/store/records.ts";
import { type RowKey, type RunChanges, storedRowKeys } from "../../src/store/runs.ts";
import { lastArrival, ownRecords } from "./assembly.ts";
import { likelyRowKeys, sortKey } from "./stale-rows.ts";

/** Results are written in portions of about this size. */
const SAVE_BYTES = 12 * 2 ** 20;

/** The rows that one pass of the analysis writes: its runs, and tombstones for the rows that they leave behind. */
export class RunWriter {
  readonly #database: Database;
  readonly #version: number;
  readonly #reread: boolean;
  readonly #changes: RunChanges;
  /** The traces whose stored rows are to be looked up, each with what vacates one of them. */
  readonly #unusual = new Map<string, (place: RowKey) => void>();

  constructor(database: Database, changes: RunChanges, version: number, reread: boolean) {
    this.#database = database;
    this.#changes = changes;
    this.#version = version;
    this.#reread = reread;
  }

  get full(): boolean {
    return this.#changes.bytes > SAVE_BYTES;
  }

  /** Removes the trace's rows but for those of these runs and of the runs in `kept`, and returns what adds a run's row. */
  replace(trace: StoredTrace, runs: Run[], kept: Set<string | undefined>): (judged: EvaluatedRun) => void {
    const [receivedAt, traceRecords] = [lastArrival(trace), ownRecords(trace)];
    const taken = new Set(runs.map(({ id, startedAt }) => sortKey(id, startedAt)));
    const vacate = this.#vacating(taken, kept, receivedAt);
    for (const place of likelyRowKeys(trace, runs)) vacate(place);
    // Only a trace with runs of its own naming, or one read by other rules, can have had ids that we cannot guess.
    if (this.#reread || runs.some((run) => run.id !== trace.id)) this.#unusual.set(trace.id, vacate);

    return (judged) => {
      const { id: runId, traceId, startedAt } = judged.run;
      const key = { runId, traceId, startedAt, receivedAt, version: this.#version, traceRecords };
      this.#changes.add(Object.assign(judged, key));
    };
  }

  async save(): Promise<void> {
    const stored = await storedRowKeys(this.#database, [...this.#unusual.keys()]);
    for (const [traceId, vacate] of this.#unusual) for (const place of stored.get(traceId) ?? []) vacate(place);
    await this.#changes.save(this.#database);
    this.#unusual.clear();
  }

  /** A method of its own, so that the function that it returns keeps no trace in memory. */
  #vacating(taken: Set<string>, kept: Set<string | undefined>, receivedAt: number): (place: RowKey) => void {
    return (place) => {
      const key = sortKey(place.runId, place.startedAt);
      if (taken.has(key) || kept.has(place.runId)) return;
      taken.add(key);
      this.#changes.remove({ ...place, receivedAt, version: this.#version });
    };
  }
}
