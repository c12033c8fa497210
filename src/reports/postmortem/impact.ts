import { ratio, sum } from "../../statistics/sums.ts";
import { millis, type PostmortemRuns, type QueryContext } from "../incidents/query-context.ts";

/** The impact on the incident's agents while it lasted. Runs and costs count by sampling weight, and users do not. */
export interface Impact {
  runs: number;
  affected_runs: number;
  failed_runs: number;
  suspect_runs: number;
  /** The same agents outside the incident: how many runs, and the share of them that would count as affected. */
  other_runs: number;
  usual_rate: number | null;
  users: number;
  runs_without_user: number;
  /** What the affected runs cost, as far as it is known. */
  known_cost_usd: number | null;
  calls_without_price: number;
  /** What the same number of runs costs outside the incident. */
  usual_cost_usd: number | null;
  median_duration_ms: number | null;
  sampled: boolean;
}

export interface Budget {
  /** The failures, divided by the failures that the objectives allow for that many runs. */
  burn_rate: number | null;
  /** The share of the 30-day error budget. If there is less history, the budget is projected from `history_days`. */
  share_spent: number | null;
  history_days: number;
}

const DAY_MS = 86_400_000;
export const BUDGET_DAYS = 30;

export async function impactOf(context: QueryContext, selection: PostmortemRuns): Promise<Impact> {
  const { ofAgents, during, hit } = context.conditions(selection);
  const [row] = await context.query<Impact>(
    "impact",
    `
    WITH
      ${during()} AS during,
      ${hit} AS hit,
      during AND hit AS affected,
      NOT during AND unpriced_calls = 0 AND cost_usd IS NOT NULL AS comparable
    SELECT
      sumIf(sample_weight, during) AS runs,
      sumIf(sample_weight, affected) AS affected_runs,
      sumIf(sample_weight, during AND failed) AS failed_runs,
      sumIf(sample_weight, during AND suspect) AS suspect_runs,
      sumIf(sample_weight, NOT during) AS other_runs,
      sumIf(sample_weight, NOT during AND hit) / nullIf(other_runs, 0) AS usual_rate,
      uniqExactIf(user_id, affected AND user_id != '') AS users,
      sumIf(sample_weight, affected AND user_id = '') AS runs_without_user,
      sumIf(cost_usd * sample_weight, affected) AS known_cost_usd,
      sumIf(unpriced_calls * sample_weight, affected) AS calls_without_price,
      affected_runs * avgWeightedIf(cost_usd, sample_weight, comparable) AS usual_cost_usd,
      medianExactIf(duration_ms, affected) AS median_duration_ms,
      toBool(max(sample_weight) > 1) AS sampled
    FROM runs
    WHERE ${context.runs}
        AND ${ofAgents}`,
  );
  return row as Impact;
}

/** As on the dashboards, only runs that failed or ended normally count, and a suspect run spends nothing. */
export async function budgetOf(
  context: QueryContext,
  selection: PostmortemRuns,
  objective: (agent: string) => number,
): Promise<Budget> {
  const { ofAgents, during } = context.conditions(selection);
  const { to } = context.range;
  const rows = await context.query<{ agent: string; first: number; decided: number; inside: number; failures: number }>(
    "budget",
    `
    SELECT
      agent,
      min(${millis("ended_at")}) AS first,
      sum(sample_weight) AS decided,
      sumIf(sample_weight, ${during()}) AS inside,
      sumIf(sample_weight, failed AND ${during()}) AS failures
    FROM runs
    WHERE ${context.runs}
        AND ${ofAgents}
        AND (failed OR ending = 'normal')
    GROUP BY agent`,
    { from: Math.min(selection.from, to - BUDGET_DAYS * DAY_MS) },
  );
  const allowed = (runs: "decided" | "inside") => sum(rows, (row) => row[runs] * (1 - objective(row.agent)));
  const failures = sum(rows, (row) => row.failures);
  const days = (to - rows.reduce((least, { first }) => Math.min(least, first), to)) / DAY_MS;
  return {
    burn_rate: ratio(failures, allowed("inside")),
    share_spent: days > 0 ? ratio(failures, (allowed("decided") * BUDGET_DAYS) / days) : null,
    history_days: days,
  };
}
