/** The Grafana dashboard that groups runs. The console has its own page for this. */

import { WORKING_MS } from "../../src/sql/expressions.ts";
import type { Panel } from "../definition.ts";
import { FILTERS, NEWEST_RUNS, namesIn, oneOf } from "../filters.ts";
import { CACHE_HITS, COMPLETE, count, FAILURE_RATE, percentile, total, UNPRICED_CALLS } from "../sql/aggregates.ts";
import { costValue, singleValue, stackedSeries, subquery, table } from "../sql/queries.ts";
import { rawRunsByModel, rawUsage, rawUsageByChosenModel, runs, runsEnded, usage } from "../sql/scope.ts";
import type { GrafanaDashboard } from "./dashboard.ts";
import { chosenNames, ifChosen, noneChosen } from "./macros.ts";

const MAX_GROUPS = 1000;

/** The column of each built-in dimension but `model`, which divides a run. */
const COLUMNS = {
  agent: "agent",
  user: "user_id",
  release: "release",
  prompt: "prompt_hash",
  service: "service",
  environment: "environment",
};
const ATTRIBUTE = "attributes.";

/** A run's value of the dimension that the constant `by` names. */
const dimensionValue = (by: string): string =>
  `toString(multiIf(${Object.entries(COLUMNS)
    .map(([name, column]) => `${by} = '${name}', ${column}`)
    .join(", ")}, attributes[substring(${by}, ${ATTRIBUTE.length + 1})]))`;

const BY = `${chosenNames("by")}[1]`;
const READ =
  "ended_at, sample_weight, failed, ending, duration_ms, waiting_ms, input_tokens, cached_input_tokens, output_tokens, cost_usd, unpriced_calls";

/** All but one of the parts have a condition that is always false, so ClickHouse does not read them. */
const GROUPED = `FROM ${subquery(`SELECT ${dimensionValue(BY)} AS group_name, ${READ}
${rawUsage()}
  AND ${BY} != 'model'
UNION ALL
SELECT model AS group_name, ${READ}
${rawRunsByModel()}
  AND ${BY} = 'model' AND ${noneChosen("model")}
UNION ALL
SELECT model AS group_name, ${READ}
${rawUsageByChosenModel()}
  AND ${BY} = 'model' AND NOT (${noneChosen("model")})`)}`;

const TERM = `${chosenNames("group")}[1]`;
const TERM_BY = `splitByChar('=', ${TERM})[1]`;
const TERM_VALUE = `substring(${TERM}, position(${TERM}, '=') + 1)`;
const WITH_MODEL = `SELECT trace_id, run_id FROM runs_by_model WHERE ${runsEnded()} AND ${TERM_BY} = 'model' AND model = ${TERM_VALUE}`;

/** For the list of runs: the run is in the group that a row's link names, as in `agent=support`. */
export const IN_GROUP = ifChosen(
  "group",
  `${runsEnded()} AND if(${TERM_BY} = 'model', (trace_id, run_id) IN (${WITH_MODEL}), ${dimensionValue(TERM_BY)} = ${TERM_VALUE})`,
);

const stat = (id: string, title: string, description: string, unit: "count" | "usd", sql: string): Panel => ({
  id,
  kind: "stat",
  title,
  description,
  width: 6,
  unit,
  sql,
});

const totals: Panel[] = [
  stat(
    "groups",
    "Groups",
    `The table lists at most ${MAX_GROUPS} of them.`,
    "count",
    singleValue("uniqExact(group_name)", GROUPED),
  ),
  stat(
    "runs",
    "Runs",
    "These runs ended in the range. Sampled runs are weighted.",
    "count",
    singleValue(count(), runs()),
  ),
  stat("cost", "Known cost", "If there are unpriced calls, the cost is at least this much.", "usd", costValue(usage())),
  stat(
    "unpriced",
    "Unpriced calls",
    "These model calls have no price or no token counts.",
    "count",
    singleValue(UNPRICED_CALLS, usage()),
  ),
];

/** Only Grafana's list of runs has the filter `group`. */
const LINKED_COLUMNS: Record<string, string> = { group: "term" };

const groups: Panel = {
  id: "list",
  title: "Figures by group",
  description: `These are the ${MAX_GROUPS} most expensive groups. By model, a run counts in the row of each model that it used, with only that model's tokens and cost. For a complete CSV, use the console or runlight breakdown.`,
  width: 24,
  ...table(
    {
      group_name: ["Group", "text"],
      term: ["", "text", `concat(${BY}, '=', group_name)`],
      run_count: ["Runs", "count", count()],
      failure_rate: ["Failure rate", "ratio", FAILURE_RATE],
      p95_ms: ["Run duration, p95", "ms", percentile(95, WORKING_MS, COMPLETE)],
      input: ["Input tokens", "count", total("input_tokens")],
      output: ["Output tokens", "count", total("output_tokens")],
      cache_hits: ["Cache hits", "ratio", CACHE_HITS],
      cost: ["Cost", "usd", total("cost_usd")],
      cost_status: [
        "Cost is",
        "text",
        `multiIf(cost IS NULL, if(${UNPRICED_CALLS} > 0, 'unknown', 'none reported'), ${UNPRICED_CALLS} > 0, 'at least', run_count != count(), 'estimated', 'complete')`,
      ],
      listed_runs: ["Stored runs", "count", "count()"],
    },
    `${GROUPED}\nGROUP BY group_name\nORDER BY cost DESC NULLS LAST, group_name`,
    MAX_GROUPS,
  ),
  empty: "No run ended in this range.",
  link: { to: "runs", columns: LINKED_COLUMNS },
};

const costOverTime: Panel = {
  id: "cost-over-time",
  kind: "time",
  title: "Known cost by group",
  description: "A run's cost is counted when the run ended.",
  width: 24,
  draw: "bars",
  unit: "usd",
  sql: stackedSeries({ time: "ended_at", by: "group_name", value: total("cost_usd"), rows: GROUPED }),
};

const attributeKeys = namesIn(
  `concat('${ATTRIBUTE}', arrayJoin(mapKeys(attributes)))`,
  `FROM runs\nWHERE ${NEWEST_RUNS}`,
  "count()",
);

export const breakdown: GrafanaDashboard = {
  id: "breakdown",
  title: "Breakdown",
  description: "Which customers, users, releases or models fail, are slow or cost the most?",
  choice: {
    id: "by",
    title: "Group by",
    initial: ["agent"],
    sql: `${oneOf([...Object.keys(COLUMNS), "model"])}\nUNION ALL\nSELECT name FROM ${subquery(attributeKeys)}`,
  },
  variables: FILTERS,
  annotations: [],
  sections: [{ title: "Breakdown", panels: [...totals, costOverTime, groups] }],
};
