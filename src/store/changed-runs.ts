/**
 * Answers which runs were analysed or erased since a cursor. The unit is the hour in which a run started, because runs
 * are sorted by it. A consumer computes a changed hour again from the runs and never adds up changes, so retries, late
 * spans, `relabel` and `delete` cannot make it count a run twice.
 *
 *     await new ChangedRuns(database, "my-rollup").consume((hours) => computeAgain(hours));
 */
import { RUN_HOUR } from "../sql/expressions.ts";
import type { Database } from "./database.ts";
import { currentStateSql, State, type StateKind } from "./state.ts";

/** The start of an hour, in epoch seconds. */
export type Hour = number;

const CURSORS: StateKind = { name: "cursor", keepsHistory: false };
const AUDITS: StateKind = { name: "audit", keepsHistory: false };
/** An erasure leaves no row behind, so its hours are recorded. Nothing here says whose runs they were. */
const ERASED_HOURS: StateKind = { name: "erased-hour", keepsHistory: false };

/**
 * A run's version is taken before its trace is read, so its row arrives some time later. A cursor stays this far behind
 * the clock, which also covers the differences between the clocks of a cluster's nodes.
 */
export const SETTLE_MS = 10 * 60_000;

/** Until its update, queries compute an hour from its runs, so this interval affects their speed and never their figures. */
const UPDATE_INTERVAL_MS = 5 * 60_000;
/** A rollup can include runs that retention deleted this long ago. */
const AUDIT_INTERVAL_MS = 3 * 3_600_000;

export const GIVEN_HOURS = "(SELECT toDateTime(arrayJoin({hours:Array(UInt32)}), 'UTC'))";

/**
 * The rows written at or after a version, tombstones included. The index `by_version` finds them. It works only without
 * FINAL, so some of the rows may since have been replaced.
 */
export const runsWrittenSince = (version: string): string => `stored_runs WHERE version >= ${version}`;

const changesSince = (version: string): string => `
  SELECT ${RUN_HOUR} AS changed_hour, version FROM ${runsWrittenSince(version)}
  UNION ALL
  SELECT toDateTime(toUInt32OrZero(key), 'UTC') AS changed_hour, version
  FROM stored_state WHERE kind = '${ERASED_HOURS.name}' AND version >= ${version}`;

/** A query for views: the `changed_hour` of each change that a consumer has not caught up with. */
export function changesAheadOf(consumer: string): string {
  const stored = currentStateSql(`kind = '${CURSORS.name}' AND key = '${consumer}'`);
  const cursor = `assumeNotNull((SELECT max(toUInt64OrZero(value)) FROM (${stored})))`;
  return changesSince(cursor);
}

/**
 * A subquery for views: the hours that a consumer has not caught up with. ClickHouse evaluates a scalar subquery once
 * for a whole query, so every use of this one sees the same hours.
 */
export const changedHoursSql = (consumer: string): string =>
  `(SELECT arrayJoin((SELECT groupUniqArray(changed_hour) FROM (${changesAheadOf(consumer)}))) AS hour)`;

/** One consumer's place in the changes. It is stored, so it is shared by all collectors and survives a restart. */
export class ChangedRuns {
  readonly #database: Database;
  readonly #consumer: string;
  readonly #cursors: State<number>;

  constructor(database: Database, consumer: string) {
    this.#database = database;
    this.#consumer = consumer;
    this.#cursors = new State(database, CURSORS);
  }

  /** How long ago any collector last moved the cursor. */
  async idleMs(): Promise<number> {
    return (await this.#cursors.get(this.#consumer))?.ageMs ?? Number.POSITIVE_INFINITY;
  }

  /** For a rollup: whether no collector has updated it lately. */
  async isUpdateDue(): Promise<boolean> {
    return (await this.idleMs()) >= UPDATE_INTERVAL_MS;
  }

  /** For a rollup: runs `audit` unless a collector has done so lately. Returns whether it ran. */
  async auditIfDue(audit: () => Promise<void>): Promise<boolean> {
    const audits = new State<true>(this.#database, AUDITS);
    if (((await audits.get(this.#consumer))?.ageMs ?? AUDIT_INTERVAL_MS) < AUDIT_INTERVAL_MS) return false;
    await audit();
    await audits.set(this.#consumer, true, "collector");
    return true;
  }

  /**
   * Passes the changed hours to `handle`, and moves the cursor if that succeeds. An hour that has changed within the
   * last `settleMs` is left for a later call, so a busy hour is handled once and not at every call.
   */
  async consume(handle: (hours: Hour[]) => Promise<void>, settleMs = SETTLE_MS): Promise<void> {
    const cursor = (await this.#cursors.get(this.#consumer))?.value ?? 0;
    const next = Math.max(cursor, (await this.#now()) - settleMs * 1000);
    const changed = await this.#database.rows<{ hour: Hour }>(
      `SELECT toUInt32(changed_hour) AS hour
       FROM (${changesSince("{cursor:UInt64}")})
       GROUP BY hour
       HAVING max(version) < {next:UInt64}
       ORDER BY hour`,
      { cursor, next },
    );
    await handle(changed.map(({ hour }) => hour));
    await this.#cursors.set(this.#consumer, next, "collector");
  }

  /**
   * For a consumer that cannot wait for an hour to settle. `handle` gets the version from which runs have changed, at
   * most `maxAgeMs` back, and so sees a run several times. The cursor moves if it returns that it is done with them.
   */
  async follow(maxAgeMs: number, handle: (version: number) => Promise<boolean>): Promise<void> {
    const cursor = (await this.#cursors.get(this.#consumer))?.value ?? 0;
    const now = await this.#now();
    const isDone = await handle(Math.max(cursor, now - maxAgeMs * 1000));
    if (isDone) await this.#cursors.set(this.#consumer, Math.max(cursor, now - SETTLE_MS * 1000), "collector");
  }

  async #now(): Promise<number> {
    const [clock] = await this.#database.rows<{ now: number }>("SELECT toUnixTimestamp64Micro(now64(6)) AS now");
    return Number(clock?.now);
  }
}

/** Marks the hours as changed both before and after `erase`, which can fail halfway or take longer than `SETTLE_MS`. */
export async function recordingErasure(database: Database, hours: Hour[], erase: () => Promise<void>): Promise<void> {
  const record = () =>
    new State<true>(database, ERASED_HOURS).write(new Map(hours.map((hour) => [String(hour), true])), "collector");
  await record();
  await erase();
  await record();
}

/** How long ago any collector last erased a run. */
export async function msSinceErasure(database: Database): Promise<number> {
  const [last] = await database.rows<{ ms: number }>(
    `SELECT toUnixTimestamp64Milli(now64(3)) - toUnixTimestamp64Milli(max(changed_at)) AS ms
     FROM stored_state WHERE kind = '${ERASED_HOURS.name}'`,
  );
  return Number(last?.ms);
}

/**
 * A checksum of the rows of each hour, or of the given hours. Retention deletes rows and leaves no record, so a consumer
 * finds those hours by comparing checksums now and then. A merge of replaced rows changes a checksum too.
 */
export async function hourChecksums(database: Database, hours?: Hour[]): Promise<Map<Hour, number>> {
  const rows = await database.rows<{ hour: Hour; checksum: number }>(
    `SELECT toUInt32(${RUN_HOUR}) AS hour, bitShiftRight(cityHash64(count(), sum(version)), 12) AS checksum
     FROM stored_runs
     ${hours ? `WHERE ${RUN_HOUR} GLOBAL IN ${GIVEN_HOURS}` : ""}
     GROUP BY hour`,
    { hours: hours ?? [] },
  );
  return new Map(rows.map(({ hour, checksum }) => [hour, checksum]));
}
