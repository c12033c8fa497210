/** Lists of single findings and steps. The rollups say which hours hold the newest ones, and only those are read. */

import { all } from "../../src/sql/expressions.ts";
import { FINDINGS, STEPS } from "../../src/sql/rollups.ts";
import type { StepColumn } from "../../src/store/views.ts";
import { FROM, ifRolledUp, TO } from "./placeholders.ts";
import { subquery } from "./queries.ts";
import { AT, isInChangedHour, LAST_HOURS } from "./rolled-up.ts";
import { rawFindings, rawSteps, storedOnly } from "./scope.ts";

/** What a rolled-up row stands for is sorted by a time between its `slot` and its `at`. */
const tallied = (rows: string, slot: string): string =>
  `SELECT run_hour, ${slot} AS slot, max(${AT}) AS last_at, sumIf(row_count, ${AT} <= ${TO}) AS tally
${rows}
GROUP BY run_hour, slot`;

/** Counts back by `slot` until there are more than `count` rows, and keeps the hours that have a row since then. */
function inHoursNeeded(startedAt: string, count: number, tallies: string): string {
  const counted = `SELECT *, sum(tally) OVER (ORDER BY slot DESC) AS so_far\nFROM ${subquery(tallies)}`;
  const limited = `SELECT run_hour, last_at >= maxIf(slot, so_far > ${count}) OVER () AS is_needed\nFROM ${subquery(counted)}`;
  const hours = `SELECT groupUniqArrayIf(run_hour, is_needed)\nFROM ${subquery(limited)}`;
  return `toStartOfHour(${startedAt}) GLOBAL IN (SELECT arrayJoin(${subquery(hours)}))`;
}

/** A condition on a run's start that keeps at least the newest `count` + 1 of the rolled-up `rows`. */
export const inNewestHours = (startedAt: string, count: number, rows: string): string =>
  inHoursNeeded(startedAt, count, tallied(rows, `toStartOfHour(${AT})`));

/** Counting the rows of a changed hour would cost nearly as much as listing them, so this only says how late they can be. */
const CHANGED_TALLIES = `SELECT toStartOfHour(started_at) AS run_hour, run_hour AS slot, max(ended_at), 0
FROM run_times
WHERE ${all(`ended_at >= ${FROM} AND started_at <= ${TO}`, ifRolledUp(isInChangedHour("started_at"), "false"))}
GROUP BY run_hour`;

/**
 * As `inNewestHours` for `storedOnly` rows, sorted by a `time` that is never later than `at`. It may keep more hours. A row
 * that reaches past the range's end is not counted. One that reaches past its start counts too much, but only once the
 * whole range is needed anyway.
 */
function mayBeNewest(count: number, rows: string, time: string): string {
  const slot = `if(${AT} >= ${LAST_HOURS}, toStartOfFiveMinutes(${time}), toStartOfHour(${time}))`;
  return inHoursNeeded("run_started_at", count, `${tallied(rows, slot)}\nUNION ALL\n${CHANGED_TALLIES}`);
}

/** Findings, those of the newest run first. Use it with `limit(count)`, because older ones may be missing. */
export const newestFindings = (count: number, condition: string): string =>
  `${all(rawFindings(), condition, mayBeNewest(count, all(storedOnly(FINDINGS), condition), AT))}
ORDER BY run_ended_at DESC, position`;

/** A condition on a step, with the step columns that it reads. They must be keys of the step's rollup. */
interface StepCondition {
  sql: string;
  columns: StepColumn[];
}

/** Steps, newest first. Use it with `limit(count)`, because older ones may be missing. */
export function newestSteps(
  count: number,
  kind: "tool" | "approval",
  columns: StepColumn[],
  only?: StepCondition,
): string {
  const [conditions, tested] = only ? [[only.sql], only.columns] : [[], []];
  const counted = all(storedOnly(STEPS[kind], ["first_started_at", ...tested]), ...conditions);
  const isNew = mayBeNewest(count, counted, "first_started_at");
  return `${all(rawSteps(kind, [...columns, ...tested]), ...conditions, isNew)}\nORDER BY started_at DESC`;
}
