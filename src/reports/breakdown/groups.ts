/** Groups runs and computes each group's figures. The definitions are those of the dashboards. */

import type { ModelNames } from "../../sql/chosen-usage.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { usageOfChosenModels } from "../model-usage.ts";
import { ReportError } from "../report-error.ts";
import type { RunCondition } from "../run-list.ts";

/** Every figure but `stored_runs` is weighted for sampling. Null means unknown. */
export interface Figures {
  runs: number;
  stored_runs: number;
  failed_runs: number;
  failure_rate: number | null;
  p95_ms: number | null;
  input_tokens: number | null;
  cached_input_tokens: number | null;
  output_tokens: number | null;
  unmetered_calls: number;
  cache_hit_rate: number | null;
  cost_usd: number | null;
  unpriced_calls: number;
}

const weighted = (column: string, condition = "true"): string =>
  `sum(if(${condition}, toNullable(run.${column} * run.sample_weight), NULL))`;

const FIGURES: Record<keyof Figures, string> = {
  runs: "sum(run.sample_weight)",
  stored_runs: "count()",
  failed_runs: "sumIf(run.sample_weight, run.failed)",
  failure_rate: "failed_runs / nullIf(sumIf(run.sample_weight, run.failed OR run.ending = 'normal'), 0)",
  p95_ms: `quantileBFloat16Weighted(0.95)(
    if(run.ending IN ('normal', 'error', 'limit'), if(run.duration_ms < run.waiting_ms, 0, run.duration_ms - run.waiting_ms), NULL),
    toUInt64(run.sample_weight * 100))`,
  input_tokens: weighted("input_tokens"),
  cached_input_tokens: weighted("cached_input_tokens"),
  output_tokens: weighted("output_tokens"),
  unmetered_calls: "sum(run.unmetered_calls * run.sample_weight)",
  cache_hit_rate: `${weighted("cached_input_tokens", "run.input_tokens IS NOT NULL")}
    / nullIf(${weighted("input_tokens", "run.cached_input_tokens IS NOT NULL")}, 0)`,
  cost_usd: weighted("cost_usd"),
  unpriced_calls: "sum(run.unpriced_calls * run.sample_weight)",
};

const NO_RUNS: Figures = {
  runs: 0,
  stored_runs: 0,
  failed_runs: 0,
  failure_rate: null,
  p95_ms: null,
  input_tokens: null,
  cached_input_tokens: null,
  output_tokens: null,
  unmetered_calls: 0,
  cache_hit_rate: null,
  cost_usd: null,
  unpriced_calls: 0,
};

export const figuresOf = (row: Figures): Figures =>
  Object.fromEntries(Object.keys(FIGURES).map((name) => [name, row[name as keyof Figures]])) as unknown as Figures;

export interface Grouping<Extra> {
  /** `runs`, or a view with the same columns. The SQL below knows its rows as `run`. */
  view: string;
  key: string;
  /** Further aggregates, by name. */
  extra: Record<keyof Extra, string>;
  order: string;
  limit: number;
}

export interface Groups<Extra> {
  groups: (Figures & Extra & { value: string })[];
  /** These two include the groups beyond the limit. */
  count: number;
  total: Figures & Partial<Extra>;
}

const MODEL_NAMES: Partial<Record<string, ModelNames>> = {
  runs_by_model: "call_models",
  runs_by_request_model: "call_request_models",
};

/** The total comes from the same query as the groups, so they add up to it even while runs arrive. */
export async function groupRuns<Extra>(
  sql: Sql,
  { view, key, extra, order, limit }: Grouping<Extra>,
  { condition, parameters }: RunCondition,
): Promise<Groups<Extra>> {
  const aggregates = Object.entries({ ...FIGURES, ...extra }).map(([name, aggregate]) => `${aggregate} AS ${name}`);
  const selected =
    "model" in parameters
      ? usageOfChosenModels(condition, MODEL_NAMES[view])
      : `(SELECT * FROM ${view} WHERE ${condition})`;
  const { rows, truncated } = await sql<Groups<Extra>["groups"][number] & { all_rows: number }>(
    `SELECT toString(${key}) AS value, grouping(value) AS is_total, count() OVER () AS all_rows, ${aggregates.join(",\n")}
     FROM ${selected} AS run
     GROUP BY ROLLUP(value)
     ORDER BY is_total DESC, ${order}, value
     LIMIT {rows:UInt32}`,
    { ...parameters, rows: limit + 1 },
  );
  if (truncated)
    throw new ReportError("the groups are too large for one reply: add a filter, or shorten the time range");
  const [total, ...groups] = rows;
  if (!total || groups.length === 0) return { groups: [], count: 0, total: NO_RUNS as Groups<Extra>["total"] };
  return { groups, count: total.all_rows - 1, total };
}
