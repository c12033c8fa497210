import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS } from "../filters.ts";
import { endedRuns } from "../links.ts";
import { count, percentileOf, ratio, share, storedCount } from "../sql/aggregates.ts";
import { FROM, TO } from "../sql/placeholders.ts";
import { overTime, ranking, singleValue, subquery, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { rawSteps, runs } from "../sql/scope.ts";
import { JUDGE } from "./judge.ts";

/**
 * The runs that show the pipeline's lag. A run without a root span is late by design, because it waits for the quiet
 * period, and an imported transcript has no real end time.
 */
const RUNS_WITH_END_TIME = `${runs()} AND has_root AND has_duration`;

const CALLED = "model_calls > 0";
const NO_USAGE = ratio("sum(unmetered_calls * sample_weight)", "sum(model_calls * sample_weight)");
const NO_CONTENT = share("content = 'none'", CALLED);

const COMPLETENESS: Panel[] = [
  {
    id: "lag",
    kind: "stat",
    title: "Lag",
    description: "The median time from the end of a run until it is analysed and has its labels.",
    width: 4,
    unit: "ms",
    thresholds: { worse: "above", warning: 60_000, critical: 300_000 },
    sql: singleValue(percentileOf(50, "lag_ms"), RUNS_WITH_END_TIME),
  },
  {
    id: "newest",
    kind: "stat",
    title: "Time since the last run",
    description: "The time from the newest activity of any run to the end of the range.",
    width: 4,
    unit: "ms",
    sql: singleValue(`dateDiff('millisecond', maxOrNull(${AT}), ${TO})`, runs()),
  },
  {
    id: "open",
    kind: "stat",
    title: "Open runs",
    description:
      "These runs are in progress, or lack their root span. A busy collector counts one only after up to two minutes.",
    width: 4,
    unit: "count",
    sql: singleValue(count("ending = 'open'"), runs()),
    link: endedRuns({ ending: ["open"] }),
  },
  {
    id: "no-usage",
    kind: "stat",
    title: "Calls without usage",
    description: "The share of all model calls that were answered without token counts.",
    width: 4,
    unit: "ratio",
    thresholds: { worse: "above", warning: 0.05 },
    sql: singleValue(NO_USAGE, runs()),
  },
  {
    id: "no-content",
    kind: "stat",
    title: "Runs without content",
    description: "These runs have no prompts or results, so loops, injections and invalid arguments may go undetected.",
    width: 4,
    unit: "ratio",
    sql: singleValue(NO_CONTENT, runs()),
  },
  {
    id: "sampled",
    kind: "stat",
    title: "Kept by sampling",
    description: "The estimated share of all runs that sampling kept. Below 100%, every count is an estimate.",
    width: 4,
    unit: "ratio",
    sql: singleValue(ratio(storedCount(), count()), runs()),
  },
  {
    id: "lag-over-time",
    kind: "time",
    draw: "lines",
    title: "Lag by stage",
    description:
      "These are medians. A late check or feedback counts as a late arrival, and relabelling counts as a late analysis.",
    width: 12,
    unit: "ms",
    sql: overTime(
      AT,
      {
        "End to arrival": percentileOf(50, "arrival_ms"),
        "Arrival to labels": percentileOf(50, "analysis_ms"),
      },
      RUNS_WITH_END_TIME,
    ),
  },
  {
    id: "unfinished",
    kind: "time",
    draw: "bars",
    title: "Runs with no known end",
    description:
      "Each run is counted at its last activity. Many abandoned runs suggest processes that exit without flushing.",
    width: 12,
    unit: "count",
    sql: overTime(
      AT,
      {
        Open: count("ending = 'open'"),
        Waiting: count("ending = 'waiting'"),
        Abandoned: count("ending = 'abandoned'"),
      },
      runs(),
    ),
    link: endedRuns(
      {},
      {
        figures: { Open: { ending: ["open"] }, Waiting: { ending: ["waiting"] }, Abandoned: { ending: ["abandoned"] } },
      },
    ),
  },
];

/**
 * Only the last hour is read, because all response ids of a long range would need more memory than all other panels.
 */
const RESPONSES = `${rawSteps("model", ["response_id"], `greatest(${FROM}, subtractHours(${TO}, 1))`)} AND response_id != ''`;

/** Hashes are much quicker to group than texts, and few responses are left for the query that needs the texts. */
const suspects = `SELECT cityHash64(response_id) AS response
${RESPONSES}
GROUP BY response
HAVING min(cityHash64(run_id)) != max(cityHash64(run_id))`;

const responses = `SELECT response_id, min(run_id) AS run_a, max(run_id) AS run_b, min(service) AS service_a,
  max(service) AS service_b, max(started_at) AS last_at
${RESPONSES} AND cityHash64(response_id) GLOBAL IN ${subquery(suspects)}
GROUP BY response_id`;

const SENDERS: Panel[] = [
  {
    id: "services",
    title: "Services",
    description: "This shows what is missing from the telemetry of each service.",
    width: 24,
    ...table(
      {
        service: ["Service", "text"],
        stored: ["Stored runs", "count", storedCount()],
        kept: ["Kept by sampling", "ratio", ratio(storedCount(), count())],
        no_root: ["No root span", "ratio", share("NOT has_root", "ending NOT IN ('open', 'waiting')")],
        no_usage: ["No usage", "ratio", NO_USAGE],
        no_content: ["No content", "ratio", NO_CONTENT],
        no_tools: ["No tool definitions", "ratio", share("NOT has_tool_definitions", "tool_calls > 0")],
        dropped: ["Dropped attributes", "ratio", share("has(flaws, 'dropped_attributes')")],
        last_at: ["Last run", "time", `max(${AT})`],
      },
      `${runs()}\nGROUP BY service\nORDER BY stored DESC, service`,
    ),
    empty: "No runs in this range.",
    link: endedRuns({}, { columns: { service: "service" }, figures: { stored: {} } }),
  },
  {
    id: "dialects",
    kind: "bars",
    title: "Dialects",
    description: "Runs are grouped by dialect, which is the set of attribute names that their instrumentation uses.",
    width: 12,
    unit: "count",
    sql: ranking("arrayJoin(dialects)", count(), runs()),
  },
  {
    id: "flaws",
    kind: "bars",
    title: "Telemetry flaws",
    description:
      "These runs have dropped or cut attributes, truncated content, impossible times or token counts, or too many records.",
    width: 12,
    unit: "count",
    sql: ranking("arrayJoin(flaws)", count(), runs()),
  },
  {
    id: "duplicates",
    title: "Responses reported in two runs",
    description:
      "These calls count twice, usually because a gateway got no trace context. Only the range's last hour is checked.",
    width: 24,
    ...table(
      {
        last_at: ["Time", "time"],
        response_id: ["Response", "text"],
        services: ["Services", "text", "if(service_a = service_b, service_a, service_a || ', ' || service_b)"],
        run_id: ["Run", "text", "run_a"],
        run_b: ["Other run", "text"],
      },
      `FROM ${subquery(responses)}\nWHERE run_a != run_b\nORDER BY last_at DESC`,
      20,
    ),
    empty: "No response id was reported in two runs.",
    link: { to: "run" },
  },
];

export const pipeline: Dashboard = {
  id: "pipeline",
  title: "Pipeline",
  description: "Is the telemetry complete and on time?",
  variables: FILTERS,
  annotations: [],
  sections: [
    { title: "Completeness", panels: COMPLETENESS },
    { title: "Senders", panels: SENDERS },
    { title: "The judge", panels: JUDGE },
  ],
};
