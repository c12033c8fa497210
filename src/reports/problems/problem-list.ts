/** The problems of the runs that match a filter, with those that need attention first. */
import { PROBLEM_STATUSES, type ProblemFilter, type ProblemStatus } from "../../problems/problem-filter.ts";
import type { Blame } from "../../runs/finding.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { runCondition } from "../run-list.ts";
import { BUCKET, bucketMs, isRising, NEW_FOR_MS, TREND, trafficOf } from "./trend.ts";

/** `first_seen`, `last_seen`, `first_release` and the status are over all time. The rest counts the runs that match. */
export interface ProblemSummary {
  problem_id: string;
  title: string;
  label: string;
  blame: Blame;
  agents: string[];
  status: ProblemStatus;
  is_new: boolean;
  is_rising: boolean;
  first_seen: string;
  last_seen: string;
  first_release: string;
  runs: number;
  failed_runs: number;
  first_cause_runs: number;
  users: number | null;
  cost_usd: number | null;
  unpriced_runs: number;
  sampled: boolean;
  trend: number[];
}

export interface TrendRange {
  from: string;
  to: string;
  bucket_ms: number;
}

export interface ProblemList {
  problems: ProblemSummary[];
  total: number;
  /** More than `MAX_PROBLEMS` match. The smallest of those that are neither regressed nor new were not ranked. */
  truncated: boolean;
  range: TrendRange;
  traffic: number[];
  ungrouped_runs: number;
}

export const MAX_PROBLEMS = 5000;

/** The figures of one problem's runs. They need the columns that `runsWithProblems` selects. */
export const FIGURES = `
  count() AS runs,
  countIf(failed) AS failed_runs,
  nullIf(uniqExactIf(user_hash, user_hash != 0), 0) AS users,
  sum(run_cost) AS cost_usd,
  countIf(run_cost IS NULL OR unpriced_calls > 0) AS unpriced_runs,
  toBool(max(sample_weight) > 1) AS sampled,
  ${TREND} AS trend`;

export const runsWithProblems = (condition: string): string => `(
  SELECT problems, problem_ids, problem_id != '' AS has_first_cause, agent, failed, cost_usd AS run_cost, unpriced_calls,
    if(user_id = '', 0, cityHash64(user_id)) AS user_hash, sample_weight, received_at, ${BUCKET} AS bucket
  FROM runs
  WHERE notEmpty(problem_ids) AND ${condition})`;

const byHighest = (value: (problem: ProblemSummary) => number | null) => (a: ProblemSummary, b: ProblemSummary) =>
  (value(b) ?? -1) - (value(a) ?? -1);

function urgency({ status, is_new, is_rising }: ProblemSummary): number {
  const rank =
    status === "open" && is_new ? 0.3 : status === "open" && is_rising ? 0.6 : PROBLEM_STATUSES.indexOf(status);
  return PROBLEM_STATUSES.length - rank;
}

const ORDERS: Record<ProblemFilter["sort"], (a: ProblemSummary, b: ProblemSummary) => number> = {
  priority: (a, b) => urgency(b) - urgency(a) || b.failed_runs - a.failed_runs,
  runs: byHighest(({ runs }) => runs),
  users: byHighest(({ users }) => users),
  cost: byHighest(({ cost_usd }) => cost_usd),
  last_seen: byHighest(({ last_seen }) => Date.parse(last_seen)),
  first_seen: byHighest(({ first_seen }) => Date.parse(first_seen)),
};

/** These filters of runs also name a property of a problem. The run's other problems are then left out. */
const OWN_FILTERS = {
  problem: "problem.problem_id",
  label: "problem.label",
  cause: "problem.label",
  blame: "problem.blame",
};

export async function listProblems(sql: Sql, filter: ProblemFilter, now: number): Promise<ProblemList> {
  const { condition, parameters } = runCondition(filter, now);
  const own = Object.entries(OWN_FILTERS).flatMap(([name, column]) =>
    name in parameters ? `${column} IN {${name}:Array(String)}` : [],
  );
  const range = rangeOf(parameters);
  const [{ rows }, traffic] = await Promise.all([
    sql<Omit<ProblemSummary, "is_rising"> & { total: number }>(
      `SELECT
         found.problem_id AS problem_id, title, label, blame, agents, status,
         toBool(toUnixTimestamp64Milli(first_seen) >= {new_since:Int64}) AS is_new,
         first_seen, last_seen, first_release,
         runs, failed_runs, first_cause_runs, users, cost_usd, unpriced_runs, sampled, trend,
         count() OVER () AS total
       FROM (
         SELECT
           problem.problem_id AS problem_id,
           argMax(problem.title, received_at) AS title,
           argMax(problem.label, received_at) AS label,
           argMax(problem.blame, received_at) AS blame,
           arraySort(arrayFilter(name -> name != '', groupUniqArray(agent))) AS agents,
           countIf(has_first_cause AND place = 1) AS first_cause_runs,
           ${FIGURES}
         FROM ${runsWithProblems(condition)}
         ARRAY JOIN problems AS problem, arrayEnumerate(problem_ids) AS place
         WHERE ${own.join(" AND ") || "true"}
         GROUP BY problem_id
         HAVING {all:Bool} OR first_cause_runs > 0) AS found
       INNER JOIN problem_statuses AS known ON known.problem_id = found.problem_id
       WHERE has({statuses:Array(String)}, status)
       ORDER BY status = 'regressed' DESC, status = 'open' DESC, is_new DESC, runs DESC, problem_id
       LIMIT ${MAX_PROBLEMS}`,
      {
        ...parameters,
        bucket_ms: range.bucket_ms,
        new_since: Math.min(parameters.to, now) - NEW_FOR_MS,
        all: filter.all ?? false,
        statuses: [filter.status ?? PROBLEM_STATUSES].flat(),
      },
    ),
    trafficOf(sql, filter, now),
  ]);

  const total = rows[0]?.total ?? 0;
  const problems = rows.map(({ total: _, ...row }) => ({ ...row, is_rising: isRising(row.trend, traffic.trend) }));
  problems.sort((a, b) => ORDERS[filter.sort](a, b) || b.runs - a.runs || a.problem_id.localeCompare(b.problem_id));
  return {
    problems: problems.slice(filter.offset, filter.offset + filter.limit),
    total,
    truncated: total > rows.length,
    range,
    traffic: traffic.trend,
    ungrouped_runs: traffic.ungrouped,
  };
}

export const rangeOf = (range: { from: number; to: number }): TrendRange => ({
  from: new Date(range.from).toISOString(),
  to: new Date(range.to).toISOString(),
  bucket_ms: bucketMs(range),
});
