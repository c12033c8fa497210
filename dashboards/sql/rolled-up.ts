/**
 * Reads a time range from the table `rollups` as far as that is exact, and the rest from the raw runs in the same shape.
 * The rest is the five minutes in which the range begins and ends, and the runs of the hours that have changed.
 * `src/sql/rollups.ts` defines the columns, and says what a query may do with them.
 */

import { all } from "../../src/sql/expressions.ts";
import { type Rollup, type RollupColumn, rawRows, runPrefix } from "../../src/sql/rollups.ts";
import { BUCKET_OR_HOUR, FROM, ifRolledUp, TO } from "./placeholders.ts";
import { subquery } from "./queries.ts";

/** When a row counts. For a row of the rollup, it is the latest time among the rows that it stands for. */
export const AT = "at";

export interface RolledUpOptions {
  /** The columns to return besides `at`, `run_hour`, `sample_weight` and `row_count`. The default is all. */
  columns?: string[];
  from?: string;
  /** Further times with which the query compares `at`. No row of the result spans one. */
  cuts?: string[];
  /** The longest period that a row may span. With 0, all rows are raw. The default suits the viewer's choices. */
  seconds?: 0 | 3600;
  /** Conditions on keys that the view has under the same name. */
  filters?: string[];
  /** A constant condition: `filters` test no key that the rollup's summary lacks. */
  isUnfiltered?: string;
  /** Conditions that only raw rows can meet. Whenever one restricts anything, `ifRolledUp` must not use the rollup. */
  rawFilters?: string[];
  /** Follows the raw rows' ARRAY JOIN, for arrays that only a filter reads. */
  alsoJoined?: string;
  /**
   * Wherever the rollup can be used, reads no raw rows. The changed hours are then missing, and the periods in which the
   * range begins and ends are not cut. Rows span five minutes from `LAST_HOURS` on, and an hour before.
   */
  storedOnly?: boolean;
}

/**
 * The start of the range's first hour, or of an earlier hour with a run that was still active then. Only a run's start
 * is in the sort key, so the start needs a lower bound to keep older runs from being read.
 */
export const earliestStart = (from: string): string =>
  `(SELECT toStartOfHour(ifNull(minOrNull(times.started_at), toDateTime64(${from}, 6, 'UTC'))) FROM run_times AS times
    WHERE times.ended_at >= ${from} AND times.started_at <= ${from})`;

export const activeBetween = (prefix: "" | "run_", from: string, to: string): string =>
  all(`${prefix}ended_at >= ${from} AND ${prefix}started_at <= ${to}`, `${prefix}started_at >= ${earliestStart(from)}`);

/** ClickHouse evaluates a scalar subquery once for a whole query, so all its uses agree on every hour. */
const HOURS = "(SELECT (groupArray((run_hour, version)), groupArrayIf(run_hour, version = 0)) FROM rollup_hours)";
const COMPUTED_HOURS = `(SELECT untuple(arrayJoin(${HOURS}.1)))`;
const CHANGED_HOURS = `(SELECT arrayJoin(${HOURS}.2))`;

export const isInChangedHour = (startedAt: string): string => `toStartOfHour(${startedAt}) GLOBAL IN ${CHANGED_HOURS}`;

const END = `toDateTime(${TO}, 'UTC')`;
/** Two hours before the range's last one, so that it is usually before the hours that have not settled. */
export const LAST_HOURS = `toStartOfHour(${END}) - 7200`;

const ALWAYS = ["sample_weight", "row_count"];

/** The name of a histogram selects both of its arrays. */
function selected({ columns }: Rollup, names?: string[]): [string, RollupColumn][] {
  const isSelected = (name: string) => [...ALWAYS, ...(names ?? [])].includes(name.replace(/_(values|weights)$/, ""));
  return Object.entries(columns).filter(([name]) => !names || isSelected(name));
}

/** A subquery with the rollup's rows from `from` to the end of the viewer's range. */
export function rolledUp(rollup: Rollup, options: RolledUpOptions = {}): string {
  const { from = FROM, seconds, filters = [], rawFilters = [], alsoJoined = "", isUnfiltered, storedOnly } = options;
  const ifUsed: typeof ifRolledUp =
    seconds === undefined ? ifRolledUp : (condition, otherwise) => (seconds > 0 ? condition : otherwise);
  const columns = selected(rollup, options.columns);
  const run = runPrefix(rollup);
  const runHour = `toStartOfHour(${run}started_at)`;

  const cuts = [from, ...(options.cuts ?? []), TO];
  const startsOfCuts = (unit: string) => cuts.map((cut) => `toStartOf${unit}(toDateTime(${cut}, 'UTC'))`);
  const inCut = (unit: string, time: string) => `toStartOf${unit}(${time}) IN (${startsOfCuts(unit).join(", ")})`;
  const { subject, summary } = rollup;
  const fitsSummary = summary && isUnfiltered && columns.every(([name]) => name in summary.columns);
  const ofSubject = `subject = ${fitsSummary ? `if(${isUnfiltered}, '${summary.subject}', '${subject}')` : `'${subject}'`}`;

  const fitsHours = `${seconds ?? BUCKET_OR_HOUR} % 3600 = 0`;
  const betweenCuts = `at <= ${TO} AND (seconds = 3600 AND ${fitsHours} AND NOT ${inCut("Hour", AT)}
    OR seconds = 300 AND (NOT ${fitsHours} OR ${inCut("Hour", AT)}) AND NOT ${inCut("FiveMinutes", AT)})`;
  const uncut = `at < toStartOfFiveMinutes(${END}) + 300
    AND (seconds = 3600 AND at < ${LAST_HOURS} OR seconds = 300 AND at >= ${LAST_HOURS})`;
  const stored = all(
    `${ofSubject} AND at >= ${from}`,
    storedOnly ? uncut : betweenCuts,
    `(run_hour, version) GLOBAL IN ${COMPUTED_HOURS}`,
  );

  const hoursAtCuts = `SELECT run_hour FROM rollups WHERE ${ofSubject} AND seconds = 300 AND ${inCut("FiveMinutes", AT)}`;
  const activeAtCuts = startsOfCuts("FiveMinutes").map(
    (start) => `${run}ended_at >= ${start} AND ${run}started_at < ${start} + 300`,
  );
  const isChanged = isInChangedHour(`${run}started_at`);
  const isOwnTime = rollup.time !== `${run}ended_at`;
  // The first two conditions follow from the third. They skip whole hours, and then whole runs before an ARRAY JOIN.
  const notStored = all(
    `${runHour} GLOBAL IN (${CHANGED_HOURS} UNION ALL ${hoursAtCuts})`,
    ...(isOwnTime ? [`(${[isChanged, ...activeAtCuts].join(" OR ")})`] : []),
    `(${isChanged} OR ${inCut("FiveMinutes", rollup.time)})`,
  );

  return subquery(`SELECT at, run_hour, ${columns.map(([name]) => name).join(", ")}
FROM rollups
WHERE ${all(ifUsed(stored, "false"), ...filters)}
UNION ALL
SELECT ${rollup.time}, ${runHour}, ${columns.map(([, { raw }]) => raw).join(", ")}
FROM ${rawRows(
    rollup,
    columns.map(([, column]) => column),
  )}${alsoJoined}
WHERE ${all(
    activeBetween(run, from, TO),
    ifUsed(storedOnly ? "false" : notStored, "true"),
    ...filters,
    ...rawFilters,
    `${rollup.condition} AND ${rollup.time} BETWEEN ${from} AND ${TO}`,
  )}`);
}
