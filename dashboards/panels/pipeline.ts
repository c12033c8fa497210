import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS } from "../filters.ts";
import { count, percentile, ratio, share } from "../sql/aggregates.ts";
import { FROM, TO } from "../sql/placeholders.ts";
import { overTime, ranking, single, subquery, table } from "../sql/queries.ts";
import { runs, stepsSince } from "../sql/scope.ts";

/** A sender's clock may be ahead of ours. */
const between = (start: string, end: string): string => `greatest(0, dateDiff('millisecond', ${start}, ${end}))`;
/** A run without a root waits out the quiet period by design, and a transcript has no true end. */
const TIMELY = `${runs()} AND has_root AND duration_ms IS NOT NULL`;

const CALLED = "model_calls > 0";
const NO_USAGE = ratio("sum(unmetered_calls * sample_weight)", "sum(model_calls * sample_weight)");
const NO_CONTENT = share("content = 'none'", CALLED);

const COMPLETENESS: Panel[] = [
  {
    id: "lag",
    kind: "stat",
    title: "Lag",
    description: "The median time from a run's end to its labels.",
    width: 4,
    unit: "ms",
    thresholds: { worse: "above", warning: 60_000, critical: 300_000 },
    sql: single(percentile(50, between("ended_at", "analysed_at")), TIMELY),
  },
  {
    id: "newest",
    kind: "stat",
    title: "Since the last run",
    description: "From the newest activity in the range to the range's end.",
    width: 4,
    unit: "ms",
    sql: single(`dateDiff('millisecond', maxOrNull(ended_at), ${TO})`, runs()),
  },
  {
    id: "open",
    kind: "stat",
    title: "Open runs",
    description: "Still going, or waiting for their root span.",
    width: 4,
    unit: "count",
    sql: single(count("ending = 'open'"), runs()),
    link: { to: "runs", where: { ending: ["open"] } },
  },
  {
    id: "no-usage",
    kind: "stat",
    title: "Calls without usage",
    description: "Model calls that were answered with no token counts, among all model calls.",
    width: 4,
    unit: "ratio",
    thresholds: { worse: "above", warning: 0.05 },
    sql: single(NO_USAGE, runs()),
  },
  {
    id: "no-content",
    kind: "stat",
    title: "Runs without content",
    description: "Loops, injections and invalid arguments can go unseen in these.",
    width: 4,
    unit: "ratio",
    sql: single(NO_CONTENT, runs()),
  },
  {
    id: "sampled",
    kind: "stat",
    title: "Kept by sampling",
    description: "Stored runs among the runs that they stand for. Below 100%, every count is an estimate.",
    width: 4,
    unit: "ratio",
    sql: single(ratio("count()", count()), runs()),
  },
  {
    id: "lag-over-time",
    kind: "time",
    draw: "lines",
    title: "Lag by stage",
    description: "Medians. A later check or feedback counts as a late arrival, and a relabelling as a late analysis.",
    width: 12,
    unit: "ms",
    sql: overTime(
      "ended_at",
      {
        "End to arrival": percentile(50, between("ended_at", "received_at")),
        "Arrival to labels": percentile(50, between("received_at", "analysed_at")),
      },
      TIMELY,
    ),
  },
  {
    id: "unfinished",
    kind: "time",
    draw: "bars",
    title: "Runs with no known end",
    description: "At their last activity. Many abandoned runs point to processes that exit without flushing.",
    width: 12,
    unit: "count",
    sql: overTime(
      "ended_at",
      {
        Open: count("ending = 'open'"),
        Waiting: count("ending = 'waiting'"),
        Abandoned: count("ending = 'abandoned'"),
      },
      runs(),
    ),
    link: { to: "runs", where: { ending: ["open", "waiting", "abandoned"] } },
  },
];

/** Holding every id of a long range would take more memory than all other panels together. */
const responses = `SELECT response_id, min(run_id) AS run_a, max(run_id) AS run_b, min(service) AS service_a,
  max(service) AS service_b, max(started_at) AS last_at
${stepsSince(`greatest(${FROM}, subtractHours(${TO}, 1))`, "model", ["response_id"], "response_id != ''")}
GROUP BY response_id`;

const SENDERS: Panel[] = [
  {
    id: "services",
    title: "Services",
    description: "What each sender's telemetry lacks.",
    width: 24,
    ...table(
      {
        service: ["Service", "text"],
        stored: ["Stored runs", "count", "count()"],
        kept: ["Kept by sampling", "ratio", ratio("count()", count())],
        no_root: ["No root", "ratio", share("NOT has_root", "ending NOT IN ('open', 'waiting')")],
        no_usage: ["No usage", "ratio", NO_USAGE],
        no_content: ["No content", "ratio", NO_CONTENT],
        no_tools: ["No tool definitions", "ratio", share("NOT has_tool_definitions", "tool_calls > 0")],
        dropped: ["Dropped attributes", "ratio", share("has(flaws, 'dropped_attributes')")],
        last_at: ["Last run", "time", "max(ended_at)"],
      },
      `${runs()}\nGROUP BY service\nORDER BY stored DESC, service`,
    ),
    empty: "No runs in this range.",
    link: { to: "runs", columns: { service: "service" } },
  },
  {
    id: "dialects",
    kind: "bars",
    title: "Dialects",
    description: "Runs by the conventions that their records were read in.",
    width: 12,
    unit: "count",
    sql: ranking("arrayJoin(dialects)", count(), runs()),
  },
  {
    id: "flaws",
    kind: "bars",
    title: "Flaws",
    description: "Runs with dropped attributes, cut content, impossible times or usage, or too many records.",
    width: 12,
    unit: "count",
    sql: ranking("arrayJoin(flaws)", count(), runs()),
  },
  {
    id: "duplicates",
    title: "One response in two runs",
    description: "In the range's last hour. Such a call counts twice: most often a gateway got no trace context.",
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
  description: "Is the telemetry itself complete?",
  variables: FILTERS,
  annotations: [],
  sections: [
    { title: "Completeness", panels: COMPLETENESS },
    { title: "Senders", panels: SENDERS },
  ],
};
