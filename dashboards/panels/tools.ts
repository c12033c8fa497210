import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { byStep, endedRuns, HAS_FAILED, runsWithStep } from "../links.ts";
import { count, outOf, percentileOf, share } from "../sql/aggregates.ts";
import { lineSeries, singleValue, stackedSeries, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { findings, steps } from "../sql/scope.ts";
import { labelsOverTime, latestFindings, runsLabelled } from "./findings.ts";

const ERRORS = count("outcome = 'error'");
/** An unanswered call has no known result, so it is left out of the error rate. */
const ANSWERED = "outcome != 'unanswered'";
const ERROR_RATE = share("outcome = 'error'", ANSWERED);

const TRAFFIC: Panel[] = [
  {
    id: "calls",
    kind: "stat",
    title: "Tool calls",
    description: "The number of tool calls that a model requested or that have a span.",
    width: 6,
    unit: "count",
    sql: singleValue(count(), steps("tool", [])),
    link: runsWithStep("tool"),
  },
  {
    id: "error-rate",
    kind: "stat",
    title: "Reported errors",
    description:
      "The share of answered calls that reported a failure. Errors seen only in a result's text appear under Faults.",
    width: 6,
    unit: "ratio",
    sql: singleValue(ERROR_RATE, steps("tool", ["outcome"]), outOf(ERRORS, count(ANSWERED), "answered calls")),
    link: runsWithStep("tool", ["outcome=error"]),
  },
  runsLabelled("invalid_arguments", {
    id: "invalid-arguments",
    title: "Runs with invalid arguments",
    description: "In these runs, the arguments did not match a tool's schema, or the tool rejected them.",
    width: 6,
  }),
  runsLabelled("tool_schema_drift", {
    id: "drift",
    title: "Runs with schema drift",
    description:
      "In these runs, a tool's result did not match its declared schema, or lacked fields that it always had before.",
    width: 6,
  }),
  {
    id: "calls-by-tool",
    kind: "time",
    draw: "bars",
    title: "Calls by tool",
    description: "The busiest tools are shown separately, and all others are summed as (other).",
    width: 8,
    unit: "count",
    sql: stackedSeries({ time: AT, by: "name", value: count(), rows: steps("tool", ["name"]) }),
    link: runsWithStep("tool", [], byStep("name")),
  },
  {
    id: "errors-by-tool",
    kind: "time",
    draw: "bars",
    title: "Errors by tool",
    description: "The number of calls to each tool that reported a failure.",
    width: 8,
    unit: "count",
    sql: stackedSeries({
      time: AT,
      by: "name",
      value: count(),
      rows: steps("tool", ["name", "outcome"], "outcome = 'error'"),
    }),
    link: runsWithStep("tool", ["outcome=error"], byStep("name")),
  },
  {
    id: "latency",
    kind: "time",
    draw: "lines",
    title: "Call duration, p95",
    description:
      "Only the busiest tools that have spans are shown. The duration includes any wait for approval inside the span.",
    width: 8,
    unit: "ms",
    sql: lineSeries({
      time: AT,
      by: "name",
      value: percentileOf(95, "duration_ms"),
      rows: steps("tool", ["name", "duration_ms"], "duration_ms IS NOT NULL"),
    }),
    link: runsWithStep("tool", ["duration_ms>=0"], byStep("name")),
  },
  {
    id: "tools",
    title: "Tools",
    description:
      "The most errors come first. A call is unanswered if a model requested it and no span or result followed.",
    width: 24,
    ...table(
      {
        name: ["Tool", "text"],
        calls: ["Calls", "count", count()],
        errors: ["Errors", "count", ERRORS],
        error_rate: ["Error rate", "ratio", ERROR_RATE],
        unanswered: ["Unanswered", "count", count("outcome = 'unanswered'")],
        p50_ms: ["p50", "ms", percentileOf(50, "duration_ms")],
        p95_ms: ["p95", "ms", percentileOf(95, "duration_ms")],
      },
      `${steps("tool", ["name", "outcome", "duration_ms"])}\nGROUP BY name\nORDER BY errors DESC, calls DESC, name`,
    ),
    empty: "No tool calls in this range.",
    link: runsWithStep("tool", [], {
      ...byStep("name", "name"),
      figures: {
        calls: {},
        errors: { with_step: ["outcome=error"] },
        unanswered: { with_step: ["outcome=unanswered"] },
      },
    }),
  },
];

const FAULTS: Panel[] = [
  labelsOverTime(
    { id: "faults", title: "Faults", description: "The number of runs with each label about tool use.", width: 10 },
    ["tool_error", "invalid_arguments", "ungrounded_argument", "unknown_tool", "invalid_format", "tool_schema_drift"],
  ),
  {
    id: "faults-by-tool",
    title: "Faults by tool",
    description:
      "These calls have a label. The agent is blamed for a bad request, and the tool for failing a valid one.",
    width: 14,
    ...table(
      {
        step_name: ["Tool", "text"],
        label: ["Label", "text"],
        blame: ["Blame", "text"],
        calls: ["Calls", "count", count()],
        in_failures: ["In failed runs", "count", count("run_failed")],
        first_seen: ["First in range", "time", "min(first_started_at)"],
      },
      `${findings()} AND cluster = 'tool_use' AND step_kind = 'tool'
GROUP BY step_name, label, blame
ORDER BY calls DESC, step_name, label`,
    ),
    empty: "No tool call has a label.",
    link: endedRuns(
      { with_finding: ["cluster=tool_use", "step_kind=tool"] },
      {
        terms: { with_finding: { "step_name=": "step_name", "label=": "label", "blame=": "blame" } },
        figures: { calls: {}, in_failures: HAS_FAILED },
      },
    ),
  },
  latestFindings(
    { id: "latest", title: "Latest faults", description: "These are the newest findings about tool use.", width: 24 },
    "cluster = 'tool_use'",
    "No tool call has a label.",
  ),
];

export const tools: Dashboard = {
  id: "tools",
  title: "Tools",
  description: "Which tool is failing, slow, misused or changed?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Calls", panels: TRAFFIC },
    { title: "Faults", panels: FAULTS },
  ],
};
