import type { ClickHouseSettings } from "@clickhouse/client";
import type { Database } from "../database.ts";
import { inParameterSizedGroups } from "../records.ts";

/** Marks the rows that came from the original table. If the original lacks such a row's run, the run was erased. */
export const COPY_MARK = "is_copy";

/** Whole hours of run starts, in epoch seconds. Both ends are included. */
export interface HourRange {
  from: number;
  to: number;
  rows: number;
}

const LAST_SECOND = 2 ** 32 - 1;
const HOUR = "toStartOfHour(started_at)";
const IN_RANGE = `${HOUR} BETWEEN toDateTime({from:UInt32}, 'UTC') AND toDateTime({to:UInt32}, 'UTC')`;
const RUN = `${HOUR}, trace_id, run_id`;
const ROW = `${RUN}, version, is_deleted`;
const RUN_HASH = `hex(sipHash128(${RUN}))`;
/** A deletion counts from the moment when it is submitted, although rewriting the parts takes longer. */
const SEE_DELETIONS = "SETTINGS apply_mutations_on_fly = 1";

/** The copy leaves the other cores and most of the memory to ingest and queries. */
const COPY_SETTINGS: ClickHouseSettings = {
  max_threads: 1,
  max_insert_threads: "1",
  max_block_size: "8192",
  min_insert_block_size_bytes: String(128 * 2 ** 20),
};

/** Compares and copies rows between the original table of runs and its partitioned copy, one range at a time. */
export class RunCopy {
  readonly #database: Database;
  readonly #original: string;
  readonly #copy: string;

  constructor(database: Database, tables: { original: string; copy: string }) {
    this.#database = database;
    this.#original = tables.original;
    this.#copy = tables.copy;
  }

  /** Divides all time into ranges of about `maxRows` rows. An hour is never divided. */
  async ranges(maxRows: number): Promise<HourRange[]> {
    const hours = await this.#database.rows<{ hour: number; rows: number }>(
      `SELECT toUInt32(${HOUR}) AS hour, count() AS rows FROM ${this.#original} GROUP BY hour ORDER BY hour`,
    );
    let last = { from: 0, to: LAST_SECOND, rows: 0 };
    const ranges = [last];
    for (const { hour, rows } of hours) {
      if (last.rows > 0 && last.rows + rows > maxRows) {
        last.to = hour - 1;
        last = { from: hour, to: LAST_SECOND, rows: 0 };
        ranges.push(last);
      }
      last.rows += rows;
    }
    return ranges;
  }

  /** Copies the rows that the copy lacks. Tombstones and versions are kept, so an older row never wins. */
  async copyMissing(range: HourRange, columns: string): Promise<void> {
    const isMissing = `${IN_RANGE} AND (${ROW}) NOT IN (SELECT ${ROW} FROM ${this.#copy} WHERE ${IN_RANGE})`;
    await this.#database.command(
      `INSERT INTO ${this.#copy} (${columns}, ${COPY_MARK}) SELECT ${columns}, 1 FROM ${this.#original} PREWHERE ${isMissing}`,
      { ...range },
      COPY_SETTINGS,
    );
  }

  /** Returns the hashes of the copied runs that the original does not have. */
  async runsOnlyInCopy(range: HourRange): Promise<string[]> {
    const rows = await this.#database.rows<{ hash: string }>(
      `SELECT DISTINCT ${RUN_HASH} AS hash
       FROM ${this.#copy}
       WHERE ${IN_RANGE} AND ${COPY_MARK}
         AND (${RUN}) NOT IN (SELECT ${RUN} FROM ${this.#original} WHERE ${IN_RANGE})
       ${SEE_DELETIONS}`,
      { ...range },
    );
    return rows.map(({ hash }) => hash);
  }

  async removeFromCopy(range: HourRange, all: string[]): Promise<void> {
    for (const hashes of inParameterSizedGroups(all, String)) {
      await this.#database.command(
        `ALTER TABLE ${this.#copy} DELETE WHERE ${IN_RANGE} AND ${COPY_MARK} AND ${RUN_HASH} IN {hashes:Array(String)}`,
        { ...range, hashes },
        { mutations_sync: "1" },
      );
    }
  }

  /** Returns the traces for which the original has a newer row than the copy. */
  async tracesBehind(range: HourRange): Promise<string[]> {
    const recent = (table: string, isOriginal: number) => `
      SELECT ${HOUR} AS hour, trace_id, run_id, version, ${isOriginal} AS is_original
      FROM ${table}
      WHERE ${IN_RANGE}`;
    const rows = await this.#database.rows<{ trace_id: string }>(
      `SELECT DISTINCT trace_id
       FROM (${recent(this.#original, 1)} UNION ALL ${recent(this.#copy, 0)})
       GROUP BY hour, trace_id, run_id
       HAVING maxIf(version, is_original) > maxIf(version, NOT is_original)`,
      { ...range },
    );
    return rows.map((row) => row.trace_id);
  }

  /** The number of the original's last mutation, which ClickHouse appends to the name of each part. */
  async lastMutation(): Promise<number> {
    const [row] = await this.#database.rows<{ mutation: number }>(
      `SELECT max(toUInt64OrZero(splitByChar('_', part)[5])) AS mutation
       FROM (SELECT DISTINCT toString(_part) AS part FROM ${this.#original})`,
    );
    return row?.mutation ?? 0;
  }
}
