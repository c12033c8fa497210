/**
 * Replaces one server's unpartitioned `stored_runs` with a partitioned copy, while collectors go on using it:
 *
 * 1. Create the copy, and a materialized view that repeats every insert in it. The view also serves collectors of the
 *    previous release, which know nothing of the copy.
 * 2. Copy the stored rows, one range of hours at a time.
 * 3. Remove from the copy the runs that were erased from the original meanwhile.
 * 4. Exchange the two tables' names, which is atomic. The view follows the names, so both tables stay complete.
 * 5. Wait for the statements that began before the exchange, compare once more, and drop the original.
 *
 * The tables are the only state, so any collector can continue after an interruption at any point.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Database } from "../database.ts";
import { recordFailedAnalyses } from "../failed-analyses.ts";
import { type Layout, localTable } from "../layout.ts";
import { MERGE_PAST_MONTHS, RUN_PARTITION_KEY } from "../migrations/003-monthly-runs.ts";
import { parseTtlDays } from "../stored-retention.ts";
import { Lease } from "./lease.ts";
import { COPY_MARK, type HourRange, RunCopy } from "./run-copy.ts";
import { describeTable, SPARE_RUNS, type TableState } from "./run-tables.ts";

export interface PartitionOptions {
  log: Record<"info" | "warn", (message: string) => void>;
  signal: AbortSignal;
  /** Names this collector in the lease. */
  holder: string;
  leaseSeconds: number;
  rangeRows: number;
  /** How long an insert may be in one of the two tables and not yet in the other. */
  settleMs: number;
  /** How long the original is kept after the exchange. */
  graceMs: number;
  /** The disk space that the copy must leave free. */
  reserveBytes: number;
}

export class NoSpaceError extends Error {}

const MIRROR = "stored_runs_mirror";
/** Frequent erasures must not put off the exchange for ever. The comparison after it finds what the last one missed. */
const MAX_COMPARISONS = 5;
/** The copy's parts are merged while it grows, and a merge needs room for its result. */
const SPACE_FACTOR = 1.5;
const PROGRESS_INTERVAL_MS = 30_000;

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6).toLocaleString("en-US")} MB`;

export class RunPartitioner {
  readonly #database: Database;
  readonly #options: PartitionOptions;
  readonly #lease: Lease;
  readonly #live: string;
  readonly #spare: string;

  constructor(database: Database, layout: Layout, options: PartitionOptions) {
    this.#database = database;
    this.#options = options;
    this.#lease = new Lease(database, options.leaseSeconds, options.holder);
    this.#live = localTable("stored_runs", layout);
    this.#spare = localTable(SPARE_RUNS, layout);
  }

  /** Returns when nothing is left to do. After an error, call it again. */
  async run(): Promise<void> {
    const live = await this.#liveTable();
    if (live.partitionKey) {
      if (!live.definition.includes(`\`${COPY_MARK}\``) && !(await this.#lease.exists())) return;
    } else if (!live.engine.startsWith("ReplacingMergeTree(")) {
      // A replica that lags would make runs look erased, or be exchanged before it has them.
      this.#options.log.info("stored_runs is replicated, so it stays without partitions. Retention still applies");
      return;
    }
    await this.#lease.during(async () => {
      if (!(await this.#liveTable()).partitionKey) await this.#copyAndExchange();
      await this.#dropOriginal();
    });
    await this.#lease.release();
    this.#options.log.info("stored_runs is partitioned by month");
  }

  async #copyAndExchange(): Promise<void> {
    const { log, rangeRows } = this.#options;
    if (!(await this.#isCopyCurrent())) await this.#dropSpare({ isPartitioned: true });
    await this.#assertSpace();
    const columns = await this.#createCopy();
    const copy = new RunCopy(this.#database, { original: this.#live, copy: this.#spare });

    const ranges = await copy.ranges(rangeRows);
    const total = ranges.reduce((sum, range) => sum + range.rows, 0);
    let [done, reportedAt] = [0, Number.NEGATIVE_INFINITY];
    for (const range of ranges) {
      if (Date.now() - reportedAt >= PROGRESS_INTERVAL_MS) {
        log.info(`partitioning stored_runs by month in the background: ${done} of ${total} rows are copied`);
        reportedAt = Date.now();
      }
      await this.#assertSpace();
      await this.#checkpoint();
      await copy.copyMissing(range, columns);
      done += range.rows;
    }

    // The copy can take hours, in which it may have been emptied or restored. A complete range costs only its keys.
    await this.#createCopy();
    for (const range of ranges) {
      await this.#checkpoint();
      await copy.copyMissing(range, columns);
    }

    for (let comparisons = 1; comparisons <= MAX_COMPARISONS; comparisons++) {
      const mutation = await copy.lastMutation();
      const changed = await this.#removeErased(copy, ranges);
      // A very slow insert looks like an erasure. Its rows are in the original by the time the removal has finished.
      for (const range of changed) await copy.copyMissing(range, columns);
      if (changed.length === 0 && mutation === (await copy.lastMutation())) break;
    }

    if (!(await this.#isCopyCurrent())) throw new Error("its columns or retention changed, so the copy starts again");
    await this.#checkpoint();
    // A second exchange would undo the first.
    if ((await this.#liveTable()).partitionKey) return;
    await this.#database.command(`EXCHANGE TABLES ${this.#live} AND ${this.#spare}`);
    log.info(`stored_runs uses its partitioned copy of ${total} rows. The original is dropped in a few minutes`);
  }

  async #dropOriginal(): Promise<void> {
    const { graceMs, rangeRows, signal } = this.#options;
    // An operator may have emptied the original to free the disk, and every run would then look erased.
    const hasOriginal = async () => Boolean((await describeTable(this.#database, this.#spare))?.rows);
    const copy = new RunCopy(this.#database, { original: this.#spare, copy: this.#live });
    // A collector of the previous release may have erased from the original just before the exchange.
    if (await hasOriginal()) await this.#removeErased(copy, await copy.ranges(rangeRows));
    if (await describeTable(this.#database, this.#spare)) await sleep(graceMs, undefined, { signal });
    if (await hasOriginal()) {
      const ranges = await copy.ranges(rangeRows);
      await this.#removeErased(copy, ranges);
      // An insert that overlapped the exchange can have reached only the original. Copying its rows could bring back a
      // run that was erased since, so its traces are analysed again from their records.
      for (const range of ranges) {
        await this.#checkpoint();
        await recordFailedAnalyses(this.#database, await copy.tracesBehind(range));
      }
    }
    await this.#dropSpare({ isPartitioned: false });
    await this.#database.command(`ALTER TABLE ${this.#live} DROP COLUMN IF EXISTS ${COPY_MARK}`);
  }

  /** Returns the ranges from which it removed runs. */
  async #removeErased(copy: RunCopy, ranges: HourRange[]): Promise<HourRange[]> {
    const changed: HourRange[] = [];
    for (const range of ranges) {
      await this.#checkpoint();
      const suspects = new Set(await copy.runsOnlyInCopy(range));
      if (suspects.size === 0) continue;
      // The two tables are not read at the same instant, so a run that is being inserted can be among the suspects.
      await sleep(this.#options.settleMs, undefined, { signal: this.#options.signal });
      const erased = (await copy.runsOnlyInCopy(range)).filter((hash) => suspects.has(hash));
      if (erased.length === 0) continue;
      await this.#checkpoint();
      await copy.removeFromCopy(range, erased);
      changed.push(range);
    }
    return changed;
  }

  /** Creates what is missing of the copy and its view, and returns the list of columns to copy. */
  async #createCopy(): Promise<string> {
    const { engine } = await this.#liveTable();
    const names = (await this.#columns(this.#live)).filter(({ kind }) => kind !== "MATERIALIZED" && kind !== "ALIAS");
    const columns = names.map(({ name }) => `\`${name}\``).join(", ");
    // The original's own engine clause carries its TTL, and any storage policy that an operator has set.
    const partitioned = engine.replace(" ORDER BY ", ` PARTITION BY ${RUN_PARTITION_KEY} ORDER BY `);
    for (const statement of [
      `CREATE TABLE IF NOT EXISTS ${this.#spare} AS ${this.#live} ENGINE = ${partitioned}`,
      `ALTER TABLE ${this.#spare} ADD COLUMN IF NOT EXISTS ${COPY_MARK} UInt8`,
      `ALTER TABLE ${this.#spare} MODIFY SETTING ${MERGE_PAST_MONTHS}`,
      `CREATE MATERIALIZED VIEW IF NOT EXISTS ${MIRROR} TO ${this.#spare}
       AS SELECT ${columns}, toUInt8(1) AS ${COPY_MARK} FROM ${this.#live}`,
    ]) {
      await this.#checkpoint();
      await this.#database.command(statement);
    }
    return columns;
  }

  /** A collector that starts during the copy can change the original's retention, or migrate its columns. */
  async #isCopyCurrent(): Promise<boolean> {
    const shape = async (name: string) => ({
      ttl: parseTtlDays("stored_runs", (await describeTable(this.#database, name))?.definition ?? ""),
      columns: (await this.#columns(name)).filter((column) => column.name !== COPY_MARK),
    });
    return isDeepStrictEqual(await shape(this.#live), await shape(this.#spare));
  }

  /** Gives up the copy if the rest of it does not fit, because ingest needs the space more. */
  async #assertSpace(): Promise<void> {
    const [live, copy] = [await this.#liveTable(), await describeTable(this.#database, this.#spare)];
    const [disk] = await this.#database.rows<{ free: number }>("SELECT filesystemAvailable() AS free");
    const needed = SPACE_FACTOR * live.bytes + this.#options.reserveBytes;
    const available = (disk?.free ?? 0) + Math.min(copy?.bytes ?? 0, SPACE_FACTOR * live.bytes);
    if (available >= needed) return;
    await this.#dropSpare({ isPartitioned: true });
    throw new NoSpaceError(`it needs ${megabytes(needed)} of free disk space, and there are ${megabytes(available)}`);
  }

  /** The two tables change names, so the caller says which of them it means to drop. */
  async #dropSpare({ isPartitioned }: { isPartitioned: boolean }): Promise<void> {
    await this.#checkpoint();
    const spare = await describeTable(this.#database, this.#spare);
    if (spare && Boolean(spare.partitionKey) !== isPartitioned)
      throw new Error("another collector exchanged the tables");
    await this.#database.command(`DROP VIEW IF EXISTS ${MIRROR} SYNC`);
    // By default, ClickHouse refuses to drop a table of more than 50 GB.
    await this.#database.command(`DROP TABLE IF EXISTS ${this.#spare} SYNC`, {}, { max_table_size_to_drop: "0" });
  }

  #checkpoint(): Promise<void> {
    this.#options.signal.throwIfAborted();
    return this.#lease.hold();
  }

  async #liveTable(): Promise<TableState> {
    const table = await describeTable(this.#database, this.#live);
    if (!table) throw new Error(`the table ${this.#live} does not exist`);
    return table;
  }

  #columns(table: string): Promise<{ name: string; type: string; kind: string }[]> {
    return this.#database.rows(
      `SELECT name, type, default_kind AS kind
       FROM system.columns
       WHERE database = currentDatabase() AND table = {table:String}
       ORDER BY position`,
      { table },
    );
  }
}
