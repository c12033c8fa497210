/**
 * Keeps the table `rollups`. An hour that has changed is first marked as outdated, which is cheap, and then computed
 * when its turn comes. Until then queries read its runs, so the pace of this work affects their speed and never their
 * figures. Any number of collectors may do it at once: the one that read an hour last wins.
 */

import { RUN_HOUR } from "../sql/expressions.ts";
import { PERIODS, ROLLUPS, type Rollup, rawRows, runPrefix } from "../sql/rollups.ts";
import { ChangedRuns, GIVEN_HOURS, type Hour, hourChecksums, msSinceErasure, SETTLE_MS } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { inGroups } from "./records.ts";
import { COMPUTED, MARKS, OUTDATED, ROLLUPS_CONSUMER } from "./rollup-hours.ts";

/** A computation that was under way during an erasure can store its rows after the erasure has deleted the others. */
const AFTER_ERASURE_MS = 4 * SETTLE_MS;
/** An hour that is too large to compute must not take all of the server's time, or hold up the older hours. */
const PAUSE_AFTER_FAILURE_MS = 30 * 60_000;

/** One step computes at most this much, except that an hour is never divided. That bounds its time and its memory. */
const RUNS_PER_STEP = 50_000;
const HOURS_PER_STEP = 168;

/** An hour, and the version below which its rows are of no use. */
export interface Superseded {
  hour: Hour;
  version: number;
}

/** Deleting takes a mutation on every node, which `Eraser` knows how to do. */
export type DeleteRows = (superseded: Superseded[]) => Promise<void>;

function computeStatement(rollup: Rollup): string {
  const columns = Object.values(rollup.columns);
  const hour = `toStartOfHour(${runPrefix(rollup)}started_at)`;
  const period = `intDiv(toUnixTimestamp64Milli(assumeNotNull(${rollup.time})), period_seconds * 1000)`;
  const groups = new Set([hour, "period_seconds", period, ...columns.flatMap(({ groupBy }) => groupBy ?? [])]);
  return `
    INSERT INTO rollups (subject, seconds, at, run_hour, version, ${Object.keys(rollup.columns).join(", ")})
    SELECT '${rollup.subject}', arrayJoin([${PERIODS.short}, ${PERIODS.long}]) AS period_seconds, max(${rollup.time}), ${hour}, {version:UInt64},
      ${columns.map(({ merged }) => merged).join(",\n      ")}
    FROM ${rawRows(rollup, columns)}
    WHERE ${hour} IN {hours:Array(DateTime('UTC'))} AND ${rollup.condition}
    GROUP BY ${[...groups].join(", ")}`;
}

/** One thread leaves the other cores to ingest, and a large hour uses the disk rather than more memory. */
const COMPUTE_SETTINGS = { max_threads: 1, max_bytes_before_external_group_by: String(512 * 2 ** 20) };

/** An hour without runs has nothing that could expire. */
const MARK_COMPUTED = `
  INSERT INTO rollups (subject, run_hour, version, checksum, at)
  SELECT '${COMPUTED}', hour, {version:UInt64}, {checksums:Array(UInt64)}[indexOf({hours:Array(UInt32)}, toUInt32(hour))], min(received)
  FROM (
    SELECT ${RUN_HOUR} AS hour, received_at AS received FROM stored_runs WHERE hour GLOBAL IN ${GIVEN_HOURS}
    UNION ALL
    SELECT *, toDateTime64('2200-01-01', 6, 'UTC') FROM ${GIVEN_HOURS})
  GROUP BY hour`;

const MARK_OUTDATED = `
  INSERT INTO rollups (subject, run_hour, version, at)
  SELECT '${OUTDATED}', *, {version:UInt64}, if({pauseMs:UInt32} = 0, toDateTime64(0, 3), addMilliseconds(now64(), {pauseMs:UInt32}))
  FROM ${GIVEN_HOURS}`;

const LATEST_MARKS = `
  SELECT toUInt32(run_hour) AS hour, argMax(checksum, version) AS recorded,
    argMax(subject, version) = '${COMPUTED}' AS is_computed, argMax(at, version) AS not_before
  FROM ${MARKS}
  GROUP BY hour`;

export class Rollups {
  readonly #database: Database;
  readonly #changes: ChangedRuns;

  constructor(database: Database) {
    this.#database = database;
    this.#changes = new ChangedRuns(database, ROLLUPS_CONSUMER);
  }

  /** Does what is due, unless another collector has done it. Returns whether more hours wait to be computed. */
  async maintain(deleteRows: DeleteRows): Promise<boolean> {
    if (await this.#changes.isUpdateDue()) {
      await this.markChanged();
      const deleteReplaced = async () => deleteRows(await this.superseded());
      const wasAudited = await this.#changes.auditIfDue(() => this.audit().then(deleteReplaced));
      if (!wasAudited && (await msSinceErasure(this.#database)) < AFTER_ERASURE_MS) await deleteReplaced();
    }
    return this.computeStep();
  }

  markChanged(settleMs?: number): Promise<void> {
    return this.#changes.consume(async (hours) => void (await this.markOutdated(hours)), settleMs);
  }

  /** Finds what the cursor cannot: runs that retention deleted, and an analysis that was stored very late. */
  async audit(): Promise<void> {
    const actual = await hourChecksums(this.#database);
    const marks = await this.#database.rows<{ hour: Hour; recorded: number; is_computed: number }>(LATEST_MARKS);
    const marked = new Set(marks.map(({ hour }) => hour));
    const differing = marks.filter(
      ({ hour, recorded, is_computed }) => is_computed && recorded !== (actual.get(hour) ?? 0),
    );
    await this.markOutdated([
      ...differing.map(({ hour }) => hour),
      ...[...actual.keys()].filter((hour) => !marked.has(hour)),
    ]);
  }

  /** No query uses the rows that these hours have so far, nor those of a computation that has already begun. */
  async markOutdated(all: Hour[], pauseMs = 0): Promise<Superseded[]> {
    if (all.length === 0) return [];
    const version = await this.#nextVersion();
    for (const hours of inGroups(all)) await this.#database.command(MARK_OUTDATED, { hours, version, pauseMs });
    return all.map((hour) => ({ hour, version }));
  }

  /** The hours that have rows of an earlier computation. A query may still be reading those that were just replaced. */
  superseded(settleMs = SETTLE_MS): Promise<Superseded[]> {
    return this.#database.rows(
      `SELECT toUInt32(run_hour) AS hour, maxIf(stored.version, seconds = 0) AS version
       FROM rollups AS stored
       GROUP BY hour
       HAVING minIfOrNull(stored.version, seconds > 0) < version AND version < toUnixTimestamp64Micro(now64(6)) - {settleMs:UInt64} * 1000`,
      { settleMs },
    );
  }

  /** Computes the newest outdated hours, and returns whether others are left. */
  async computeStep(): Promise<boolean> {
    const outdated = await this.#database.rows<{ hour: Hour }>(
      `SELECT hour FROM (${LATEST_MARKS}) WHERE NOT is_computed AND not_before <= now64() ORDER BY hour DESC LIMIT ${HOURS_PER_STEP + 1}`,
    );
    if (outdated.length === 0) return false;
    const hours = await this.#oneStepOf(outdated.slice(0, HOURS_PER_STEP).map(({ hour }) => hour));
    const version = await this.#nextVersion();
    // The checksums are read first, so a run that arrives in between makes the next audit compute its hour again.
    const found = await hourChecksums(this.#database, hours);
    const checksums = hours.map((hour) => found.get(hour) ?? 0);
    try {
      for (const rollup of ROLLUPS)
        await this.#database.command(computeStatement(rollup), { hours, version }, COMPUTE_SETTINGS);
    } catch (error) {
      await this.markOutdated(hours, PAUSE_AFTER_FAILURE_MS).catch(() => {});
      throw error;
    }
    await this.#database.command(MARK_COMPUTED, { hours, checksums, version });
    return hours.length < outdated.length;
  }

  async #oneStepOf(hours: Hour[]): Promise<Hour[]> {
    const sizes = await this.#database.rows<{ hour: Hour; runs: number }>(
      `SELECT toUInt32(${RUN_HOUR}) AS hour, count() AS runs FROM stored_runs WHERE ${RUN_HOUR} GLOBAL IN ${GIVEN_HOURS} GROUP BY hour`,
      { hours },
    );
    const runsIn = new Map(sizes.map(({ hour, runs }) => [hour, runs]));
    let total = 0;
    return hours.filter((hour, index) => {
      total += runsIn.get(hour) ?? 0;
      return index === 0 || total <= RUNS_PER_STEP;
    });
  }

  /**
   * The nodes of a cluster have different clocks, and a mark must still win over every mark before it. Two computations
   * must not share a version, because a query would read the rows of both.
   */
  async #nextVersion(): Promise<number> {
    const [row] = await this.#database.rows<{ next: number }>(
      `WITH toUInt64(toUnixTimestamp64Micro(now64(6))) AS clock
       SELECT if(clock > max(version), clock, max(version) + 1 + rand() % 1000000) AS next FROM ${MARKS}`,
    );
    return Number(row?.next);
  }
}
