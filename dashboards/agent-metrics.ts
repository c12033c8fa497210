/** The queries behind `GET /metrics/agents`. A row has `label_values`, `window_name` and a column for each metric. */

import { DECIDED, REQUESTED_MODEL, WORKING_MS } from "../src/sql/expressions.ts";
import type { StepColumn } from "../src/store/views.ts";
import { AlertScope, HOUR, within } from "./alerts/scope.ts";
import { OTHER } from "./definition.ts";
import type { Objectives } from "./settings.ts";
import { ANSWERED, COMPLETE, count, percentiles, total } from "./sql/aggregates.ts";
import { latencyObjective } from "./sql/objectives.ts";
import { subquery } from "./sql/queries.ts";
import { MODEL_COLUMNS, STEP_TIME } from "./sql/scope.ts";

export interface MetricQuery {
  labels: string[];
  metrics: Metric[];
  sql: string;
}

interface Metric {
  name: string;
  help: string;
  /** With `label`, there is a series for each of its values. The query gives them as an array, in this order. */
  label?: string;
  values?: string[];
}

/** Minutes, by the value of the label `window`. */
const WINDOWS = { "5m": 5, "1h": HOUR };
const PERCENTILES = [50, 95, 99];
const CAPACITY_ERRORS = ["rate_limit", "overloaded", "quota_exhausted"];
const MAX_NAME_CHARACTERS = 100;
export const MAX_AGENTS = 100;
const MAX_AGENT_MODELS = 200;

/** The help text, and the SQL of the value or of each value of a label. */
type Definition = [help: string, sql: string] | [help: string, label: string, sql: Record<string, string>];

const seconds = (ms: string, condition: string): Record<string, string> =>
  percentiles(PERCENTILES, `if(in_window AND ${condition}, ${ms} / 1000, NULL)`);
const counted = (condition = "true"): string => count(`in_window AND ${condition}`);
const summed = (value: string): string => total(value, "in_window");

/**
 * The busiest `limit` combinations of labels keep their names, and the rest are summed as one. A combination with rows in
 * the last hour has a row for each window, so that a count falls to 0 before its series ends.
 */
function metricQuery(
  labels: Record<string, string>,
  rows: string,
  time: string,
  limit: number,
  definitions: Record<string, Definition>,
): MetricQuery {
  const names = Object.values(labels).map((sql) => `leftUTF8(toValidUTF8(toString(${sql})), ${MAX_NAME_CHARACTERS})`);
  const busiest = `SELECT cityHash64([${names.join(", ")}]) AS hash\n${rows}\nGROUP BY hash\nORDER BY count() DESC, hash\nLIMIT ${limit}`;
  const entries = Object.entries(definitions);
  const columns = entries.map(
    ([name, [, sql, byLabel]]) => `${byLabel ? `[${Object.values(byLabel).join(", ")}]` : sql} AS metric_${name}`,
  );
  const windows = Object.entries(WINDOWS).map(([name, minutes]) => `('${name}', ${within(minutes, time)})`);
  return {
    labels: Object.keys(labels),
    metrics: entries.map(([name, [help, label, byLabel]]) =>
      byLabel ? { name, help, label, values: Object.keys(byLabel) } : { name, help },
    ),
    sql: `WITH [${names.join(", ")}] AS own_names, arrayJoin([${windows.join(", ")}]) AS period, period.2 AS in_window
SELECT if(has((SELECT groupArray(hash) FROM ${subquery(busiest)}), cityHash64(own_names)), own_names, [${names.map(() => `'${OTHER}'`).join(", ")}]) AS label_values,
  period.1 AS window_name,
  ${columns.join(",\n  ")}
${rows}
GROUP BY label_values, window_name
ORDER BY label_values, window_name`,
  };
}

export function agentMetricQueries(objectives: Objectives): MetricQuery[] {
  const scope = new AlertScope(objectives);
  const latency = latencyObjective(objectives);
  const byAgent = { environment: "environment", agent: "agent" };
  const runs = metricQuery(byAgent, scope.runs(HOUR), "ended_at", MAX_AGENTS, {
    runs: ["Runs that failed or ended normally in the window", counted(DECIDED)],
    failed_runs: ["Runs that failed in the window", counted("failed")],
    slow_runs: [
      "Runs that took longer than the latency objective",
      counted(`${latency.covered} AND ${latency.missed}`),
    ],
    run_duration_seconds: ["Duration of runs, without waits for a person", "percentile", seconds(WORKING_MS, COMPLETE)],
    cost_usd: ["Cost of the runs that ended in the window, in US dollars", summed("cost_usd")],
  });

  const usage: StepColumn[] = ["input_tokens", "cached_input_tokens", "output_tokens", "cost_usd"];
  const calls = scope.calls(HOUR, ["provider", ...MODEL_COLUMNS, "outcome", "error_class", "duration_ms", ...usage]);
  const byModel = { ...byAgent, provider: "provider", model: REQUESTED_MODEL };
  const models = metricQuery(byModel, calls, STEP_TIME, MAX_AGENT_MODELS, {
    model_calls: ["Model calls that ended in the window", counted()],
    model_failed_calls: ["Model calls that failed, for any cause", counted("outcome = 'error'")],
    model_capacity_errors: [
      "Model calls that met a rate limit, an overload or a spent quota",
      "error_class",
      Object.fromEntries(CAPACITY_ERRORS.map((name) => [name, counted(`error_class = '${name}'`)])),
    ],
    model_call_duration_seconds: ["Duration of answered model calls", "percentile", seconds("duration_ms", ANSWERED)],
    model_input_tokens: ["Input tokens, including those read from the cache", summed("input_tokens")],
    model_cached_input_tokens: ["Input tokens read from the provider's cache", summed("cached_input_tokens")],
    model_output_tokens: ["Output tokens", summed("output_tokens")],
    model_cost_usd: ["Cost of model calls, in US dollars", summed("cost_usd")],
  });
  return [runs, models];
}
