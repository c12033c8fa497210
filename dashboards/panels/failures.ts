import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { FAILED } from "../links.ts";
import { count, DECIDED, FAILURE_RATE, ratio, share } from "../sql/aggregates.ts";
import { FROM } from "../sql/placeholders.ts";
import { linesBy, ranking, subquery, table } from "../sql/queries.ts";
import { findings, PREVIOUS_RANGE_START, runs } from "../sql/scope.ts";
import { labelsOverTime, latestFindings } from "./findings.ts";

/** Every run also gets the label `''`, whose row then holds the totals. */
const labelRates = `SELECT
  arrayJoin(arrayPushBack(CAST(labels, 'Array(String)'), '')) AS label,
  countIf(ended_at >= ${FROM}) AS seen,
  ${count(`ended_at >= ${FROM}`)} AS runs_now,
  ${count(`ended_at < ${FROM}`)} AS runs_before,
  ${ratio("runs_now", "max(runs_now) OVER ()")} AS share_now,
  ${ratio("runs_before", "max(runs_before) OVER ()")} AS share_before,
  max(countIf(ended_at < ${FROM})) OVER () AS compared
${runs({ from: PREVIOUS_RANGE_START })}
GROUP BY label`;

const CAUSES = "sumMapIf([first_cause], [sample_weight], failed)";

const LENGTHS = [0, 3, 6, 11, 21, 51];
const lengthNames = LENGTHS.map((least, i) => {
  const next = LENGTHS[i + 1];
  return next ? `'${least} to ${next - 1} calls'` : `'${least} or more calls'`;
});

const WHICH_LABEL: Panel[] = [
  labelsOverTime({
    id: "labels-over-time",
    title: "Labels",
    description: "Runs that carry each label, whether they failed or recovered. A run can carry several.",
    width: 16,
  }),
  {
    id: "first-causes",
    kind: "bars",
    title: "First causes",
    description: "Failed runs, by the earliest finding that explains them.",
    width: 8,
    unit: "count",
    sql: ranking("first_cause", count(), `${runs()} AND failed`),
    link: { ...FAILED, columns: { label: "name" } },
  },
  {
    id: "rising",
    title: "New and rising labels",
    description: "Against the equally long range before: unseen then, or on 3 runs or more and half as common again.",
    width: 12,
    ...table(
      {
        label: ["Label", "text"],
        trend: ["Trend", "text", "if(runs_before = 0, 'new', 'rising')"],
        runs_now: ["Runs", "count"],
        share_now: ["Of runs now", "ratio"],
        share_before: ["Of runs before", "ratio"],
      },
      `FROM ${subquery(labelRates)}
WHERE label != '' AND compared >= 20 AND share_now > share_before
  AND (runs_before = 0 OR (seen >= 3 AND share_now >= 1.5 * share_before))
ORDER BY share_now - share_before DESC, label`,
    ),
    empty: "No label is new or rising, or the range before has fewer than 20 runs to compare with.",
    link: { to: "runs", columns: { label: "label" } },
  },
  {
    id: "steps",
    title: "Where errors begin",
    description: "Failed and suspect runs, by the label and the step of their first cause.",
    width: 12,
    ...table(
      {
        label: ["Label", "text"],
        agent: ["Agent", "text"],
        step_kind: ["Kind", "text"],
        step_name: ["Step", "text"],
        failures: ["Failed", "count", count("run_failed")],
        suspects: ["Suspect", "count", count("NOT run_failed")],
      },
      `${findings()} AND is_first_cause
GROUP BY label, agent, step_kind, step_name
ORDER BY failures DESC, suspects DESC, label, agent, step_name`,
    ),
    empty: "No run failed or is suspect.",
    link: { to: "runs", columns: { label: "label", agent: "agent" } },
  },
];

const WHICH_AGENT: Panel[] = [
  {
    id: "rate-by-agent",
    kind: "time",
    draw: "lines",
    title: "Failure rate by agent",
    description: "Failed runs among the decided ones, for the busiest agents.",
    width: 16,
    unit: "ratio",
    sql: linesBy({ time: "ended_at", by: "agent", value: FAILURE_RATE, rows: `${runs()} AND ${DECIDED}` }),
    link: { ...FAILED, columns: { agent: "series" } },
  },
  {
    id: "rate-by-length",
    title: "Failure rate by run length",
    description: "By the number of model and tool calls. A failure can cut a run short as well as follow a long one.",
    width: 8,
    ...table(
      {
        calls: ["Length", "text", `[${lengthNames.join(", ")}][band]`],
        runs: ["Decided", "count", count()],
        failure_rate: ["Failure rate", "ratio", FAILURE_RATE],
      },
      `${runs()} AND ${DECIDED}
GROUP BY arrayCount(bound -> model_calls + tool_calls >= bound, [${LENGTHS.join(", ")}]) AS band
ORDER BY band`,
    ),
    empty: "No decided runs in this range.",
    link: FAILED,
  },
  {
    id: "releases",
    title: "Releases",
    description: "Each agent's releases side by side, newest first.",
    width: 24,
    ...table(
      {
        agent: ["Agent", "text"],
        release: ["Release", "text"],
        first_run: ["First run in range", "time", "min(started_at)"],
        runs: ["Runs", "count", count()],
        failure_rate: ["Failure rate", "ratio", FAILURE_RATE],
        suspect_rate: ["Suspect", "ratio", share("suspect")],
        cause: ["Commonest cause of failure", "text", `${CAUSES}.1[indexOf(${CAUSES}.2, arrayMax(${CAUSES}.2))]`],
      },
      `${runs()}\nGROUP BY agent, release\nORDER BY agent, first_run DESC`,
    ),
    empty: "No runs in this range.",
    link: { to: "runs", columns: { agent: "agent", release: "release" } },
  },
  latestFindings(
    { id: "latest", title: "Latest failures", description: "The first cause of the newest failed runs.", width: 24 },
    "is_first_cause AND run_failed",
    "No run failed.",
  ),
];

export const failures: Dashboard = {
  id: "failures",
  title: "Failures",
  description: "Which label, agent, release and step?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Which label and step", panels: WHICH_LABEL },
    { title: "Which agent and release", panels: WHICH_AGENT },
  ],
};
