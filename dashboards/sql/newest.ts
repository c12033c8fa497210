/** Lists of single findings and steps. The rollups say which hours hold the newest ones, and only those are read. */
import type { StepColumn } from "../../src/store/views.ts";
import { all, subquery } from "./queries.ts";
import { AT } from "./rolled-up.ts";
import { findings, rawFindings, rawSteps, steps } from "./scope.ts";

/**
 * A condition on a run's start that keeps at least the newest `count` + 1 of the rolled-up `rows`. They are sorted by
 * `time`, which is never later than `at`. The rows are counted back by the hour until there are enough.
 */
export function inNewestHours(startedAt: string, count: number, rows: string, time = AT): string {
  const counted = `SELECT run_hour, toStartOfHour(${time}) AS slot, max(${AT}) AS last_at,
  sum(sum(row_count)) OVER (ORDER BY slot DESC) AS so_far
${rows}
GROUP BY run_hour, slot`;
  const limited = `SELECT run_hour, last_at >= maxIf(slot, so_far > ${count}) OVER () AS is_needed\nFROM ${subquery(counted)}`;
  const hours = `SELECT groupUniqArrayIf(run_hour, is_needed)\nFROM ${subquery(limited)}`;
  return `toStartOfHour(${startedAt}) GLOBAL IN (SELECT arrayJoin(${subquery(hours)}))`;
}

/** Findings, those of the newest run first. Use it with `limit(count)`, because older ones may be missing. */
export const newestFindings = (count: number, condition: string): string =>
  `${all(rawFindings(), condition, inNewestHours("run_started_at", count, all(findings(), condition)))}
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
  const counted = steps(kind, ["first_started_at", ...tested], ...conditions);
  const isNew = inNewestHours("run_started_at", count, counted, "first_started_at");
  return `${all(rawSteps(kind, [...columns, ...tested]), ...conditions, isNew)}\nORDER BY started_at DESC`;
}
