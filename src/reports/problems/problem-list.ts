/** The problems of the runs that match a filter, with those that need attention first. */
import { PROBLEM_STATUSES, type ProblemFilter, type ProblemStatus } from "../../problems/problem-filter.ts";
import type { Blame } from "../../runs/finding.ts";
import type { RunSelection } from "../../runs/run-filter.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { COUNTS, describeRows, FIRST_CAUSES, NAMES, ProblemRows, USERS } from "./problem-figures.ts";
import { bucketMs, isRising, NEW_FOR_MS, trafficOf } from "./trend.ts";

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

export async function listProblems(sql: Sql, filter: ProblemFilter, now: number): Promise<ProblemList> {
  const { status, all = false, sort, limit, offset, ...selection } = filter;
  const selected = new ProblemRows(selection, now);
  const { parameters, scope } = selected;
  // Users and names take most of the time in the rollup, so there they are read afterwards, for the page alone.
  const described = scope ? (sort === "users" ? [USERS] : []) : [USERS, NAMES];
  const [{ rows }, traffic] = await Promise.all([
    sql<Omit<ProblemSummary, "is_rising"> & { total: number }>(
      `SELECT
         problem_id, status,
         toBool(toUnixTimestamp64Milli(first_seen) >= {new_since:Int64}) AS is_new,
         first_seen, last_seen, first_release,
         found.* EXCEPT (row_id),
         count() OVER () AS total
       FROM (
         SELECT row_id, ${selected.sum(COUNTS, FIRST_CAUSES, ...described)}
         GROUP BY row_id
         HAVING {all:Bool} OR first_cause_runs > 0) AS found
       INNER JOIN problem_statuses AS known ON known.problem_id = found.row_id
       WHERE has({statuses:Array(String)}, status)
       ORDER BY status = 'regressed' DESC, status = 'open' DESC, is_new DESC, runs DESC, problem_id
       LIMIT ${MAX_PROBLEMS}`,
      {
        ...parameters,
        new_since: Math.min(parameters.to, now) - NEW_FOR_MS,
        all,
        statuses: [status ?? PROBLEM_STATUSES].flat(),
      },
    ),
    trafficOf(sql, selection, now),
  ]);

  const total = rows[0]?.total ?? 0;
  const ranked = rows.map(({ total: _, ...row }) => ({ ...row, is_rising: isRising(row.trend, traffic.trend) }));
  ranked.sort((a, b) => ORDERS[sort](a, b) || b.runs - a.runs || a.problem_id.localeCompare(b.problem_id));
  const page = ranked.slice(offset, offset + limit);
  return {
    problems: scope && page.length > 0 ? await withDescriptions(sql, page, selection, now) : page,
    total,
    truncated: total > rows.length,
    range: rangeOf(parameters),
    traffic: traffic.trend,
    ungrouped_runs: traffic.ungrouped,
  };
}

/** A problem that has lost its last run since it was counted is left out. */
async function withDescriptions(
  sql: Sql,
  page: ProblemSummary[],
  selection: RunSelection,
  now: number,
): Promise<ProblemSummary[]> {
  const problem = page.map(({ problem_id }) => problem_id);
  const descriptions = await describeRows(sql, new ProblemRows({ ...selection, problem }, now));
  return page.flatMap((summary) => {
    const description = descriptions.get(summary.problem_id);
    return description ? [{ ...summary, ...description }] : [];
  });
}

export const rangeOf = (range: { from: number; to: number }): TrendRange => ({
  from: new Date(range.from).toISOString(),
  to: new Date(range.to).toISOString(),
  bucket_ms: bucketMs(range),
});
