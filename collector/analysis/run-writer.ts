import type { Tombstone } from "../../src/runs/erased-records.ts";
import type { EvaluatedRun } from "../../src/runs/finding.ts";
import type { Run } from "../../src/runs/run.ts";
import type { Database } from "../../src/store/database.ts";
import { type LateRecords, queueLateRecords, saveTombstones } from "../../src/store/erasure-log.ts";
import { type RowKey, type RunChanges, storedRowKeys } from "../../src/store/runs.ts";
import { countOwnRecords, lastArrival, type Page, type ReadTrace } from "./assembly.ts";
import { likelyRowKeys, sortKey } from "./stale-rows.ts";

/** Rows are inserted in batches of about this size. */
const SAVE_BYTES = 12 * 2 ** 20;

/** Collects and inserts the rows of one analysis pass: its runs, and tombstones for their stale rows. */
export class RunWriter {
  readonly #database: Database;
  readonly #version: number;
  readonly #reread: boolean;
  readonly #changes: RunChanges;
  /** The traces whose stored rows must be queried, each with the function that removes a stale one. */
  readonly #needingLookup = new Map<string, (row: RowKey) => void>();
  /** The records that an earlier erasure covers, and their tombstones by trace. */
  readonly #lateRecords: LateRecords[] = [];
  readonly #lateTombstones = new Map<string, Tombstone[]>();

  constructor(database: Database, changes: RunChanges, version: number, reread: boolean) {
    this.#database = database;
    this.#changes = changes;
    this.#version = version;
    this.#reread = reread;
  }

  get full(): boolean {
    return this.#changes.bytes > SAVE_BYTES;
  }

  /** Removes the rows of the trace or page, except those of `runs` and `kept`. Returns the function that adds a run's new row. */
  replace(trace: ReadTrace, runs: Run[], kept: Set<string | undefined>): (evaluated: EvaluatedRun) => void {
    const { erased } = trace;
    if (erased?.recordIds.length) this.#lateRecords.push({ traceId: trace.id, recordIds: erased.recordIds });
    if (erased?.tombstones.length) this.#lateTombstones.set(trace.id, erased.tombstones);
    const [receivedAt, traceRecords] = [erased?.lastArrival ?? lastArrival(trace), countOwnRecords(trace)];
    const handled = new Set(runs.map(({ id, startedAt }) => sortKey(id, startedAt)));
    const removeRow = this.#tombstoneWriter(handled, kept, new Set(runs.map(({ id }) => id)), trace.page, receivedAt);
    for (const row of likelyRowKeys(trace, runs)) removeRow(row);
    // Earlier run ids cannot be computed if the trace declares its own run ids, was read by other rules or lost a run.
    if (this.#reread || erased || trace.links || trace.page || runs.some((run) => run.id !== trace.id))
      this.#needingLookup.set(trace.id, removeRow);

    return (evaluated) => {
      const { id: runId, traceId, startedAt } = evaluated.run;
      const key = { runId, traceId, startedAt, receivedAt, version: this.#version, traceRecords };
      this.#changes.add(Object.assign(evaluated, key));
    };
  }

  async save(): Promise<void> {
    const stored = await storedRowKeys(this.#database, [...this.#needingLookup.keys()]);
    for (const [traceId, removeRow] of this.#needingLookup) for (const row of stored.get(traceId) ?? []) removeRow(row);
    await this.#changes.save(this.#database);
    this.#needingLookup.clear();
    // The queue comes last, because its consumer also deletes the rows that were just removed.
    await saveTombstones(this.#database, this.#lateTombstones);
    this.#lateTombstones.clear();
    await queueLateRecords(this.#database, this.#lateRecords.splice(0));
  }

  /** This is a separate method so that the returned closure does not keep the trace in memory. */
  #tombstoneWriter(
    handled: Set<string>,
    kept: Set<string | undefined>,
    assembled: Set<string>,
    page: Page | undefined,
    receivedAt: number,
  ): (row: RowKey) => void {
    return (row) => {
      const key = sortKey(row.runId, row.startedAt);
      if (handled.has(key) || kept.has(row.runId) || page?.hasRun(row.runId) === false) return;
      if (page?.mayOmit(row.runId) && !assembled.has(row.runId)) return;
      handled.add(key);
      this.#changes.remove({ ...row, receivedAt, version: this.#version });
    };
  }
}
