import { DECIDED, RUN_LENGTHS } from "../../src/sql/expressions.ts";
import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { endedRuns, HAS_FAILED } from "../links.ts";
import { count, FAILURE_RATE, ratio, share, storedCount } from "../sql/aggregates.ts";
import { FROM } from "../sql/placeholders.ts";
import { lineSeries, ranking, subquery, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { findings, PREVIOUS_RANGE_START, runs } from "../sql/scope.ts";
import { labelsOverTime, latestFindings } from "./findings.ts";

/** Every run also gets the label `''`, whose row then holds the totals. */
const labelRates = `SELECT
  arrayJoin(arrayPushBack(CAST(labels, 'Array(String)'), '')) AS label,
  ${storedCount(`${AT} >= ${FROM}`)} AS seen,
  ${count(`${AT} >= ${FROM}`)} AS runs_now,
  ${count(`${AT} < ${FROM}`)} AS runs_before,
  ${ratio("runs_now", "max(runs_now) OVER ()")} AS share_now,
  ${ratio("runs_before", "max(runs_before) OVER ()")} AS share_before,
  max(${storedCount(`${AT} < ${FROM}`)}) OVER () AS compared
${runs({ from: PREVIOUS_RANGE_START, cuts: [FROM] })}
GROUP BY label`;

const CAUSES = "sumMapIf([first_cause], [sample_weight], failed)";

const lengthNames = RUN_LENGTHS.map((least, i) => {
  const next = RUN_LENGTHS[i + 1];
  return next ? `'${least} to ${next - 1} calls'` : `'${least} or more calls'`;
});

const BY_LABEL: Panel[] = [
  labelsOverTime({
    id: "labels-over-time",
    title: "Labels",
    description: "The number of runs with each label, whether they failed or recovered. A run can have several labels.",
    width: 16,
  }),
  {
    id: "first-causes",
    kind: "bars",
    title: "First causes",
    description:
      "Failed runs are grouped by their first cause, which is the earliest finding that explains the failure.",
    width: 8,
    unit: "count",
    sql: ranking("first_cause", count(), `${runs()} AND failed`),
    link: endedRuns(HAS_FAILED, { columns: { cause: "name" } }),
  },
  {
    id: "rising",
    title: "New and rising labels",
    description:
      "A label is new if the previous range did not have it, and rising if it is on 3 or more runs and 50% more common.",
    width: 12,
    ...table(
      {
        label: ["Label", "text"],
        trend: ["Trend", "text", "if(runs_before = 0, 'new', 'rising')"],
        runs_now: ["Runs", "count"],
        share_now: ["Share of runs", "ratio"],
        share_before: ["Previous share", "ratio"],
      },
      `FROM ${subquery(labelRates)}
WHERE label != '' AND compared >= 20 AND share_now > share_before
  AND (runs_before = 0 OR (seen >= 3 AND share_now >= 1.5 * share_before))
ORDER BY share_now - share_before DESC, label`,
    ),
    empty: "No label is new or rising, or the previous range has fewer than 20 runs to compare with.",
    link: endedRuns({}, { columns: { label: "label" }, figures: { runs_now: {} } }),
  },
  {
    id: "steps",
    title: "Where errors begin",
    description:
      "Failed and suspect runs are grouped by the label of their first cause and the step where it occurred.",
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
    link: endedRuns(
      { with_finding: ["is_first_cause=true"] },
      {
        columns: { agent: "agent" },
        terms: { with_finding: { "label=": "label", "step_kind=": "step_kind", "step_name=": "step_name" } },
        figures: { failures: HAS_FAILED, suspects: { with: ["result!=failed"] } },
      },
    ),
  },
];

const BY_AGENT: Panel[] = [
  {
    id: "rate-by-agent",
    kind: "time",
    draw: "lines",
    title: "Failure rate by agent",
    description:
      "The share of runs that failed, among those that failed or ended normally. Only the busiest agents are shown.",
    width: 16,
    unit: "ratio",
    sql: lineSeries({ time: AT, by: "agent", value: FAILURE_RATE, rows: `${runs()} AND ${DECIDED}` }),
    link: endedRuns(HAS_FAILED, { columns: { agent: "series" } }),
  },
  {
    id: "rate-by-length",
    title: "Failure rate by run length",
    description:
      "Length is the number of model and tool calls. Short runs may fail more because a failure ends a run early.",
    width: 8,
    ...table(
      {
        calls: ["Length", "text", `[${lengthNames.join(", ")}][length_band]`],
        runs: ["Runs", "count", count()],
        failure_rate: ["Failure rate", "ratio", FAILURE_RATE],
        fewest: ["", "count", "min(fewest_calls)"],
        most: ["", "count", "max(most_calls)"],
      },
      `${runs()} AND ${DECIDED}\nGROUP BY length_band\nORDER BY length_band`,
    ),
    empty: "No run failed or ended normally in this range.",
    link: endedRuns(
      { with: ["decided=true"] },
      { terms: { with: { "calls>=": "fewest", "calls<=": "most" } }, figures: { runs: {}, failure_rate: HAS_FAILED } },
    ),
  },
  {
    id: "releases",
    title: "Releases",
    description: "This compares the releases of each agent. The newest release comes first.",
    width: 24,
    ...table(
      {
        agent: ["Agent", "text"],
        release: ["Release", "text"],
        first_run: ["First run in range", "time", "min(first_started_at)"],
        runs: ["Runs", "count", count()],
        failure_rate: ["Failure rate", "ratio", FAILURE_RATE],
        suspect_rate: ["Suspect", "ratio", share("suspect")],
        cause: ["Most common cause of failure", "text", `${CAUSES}.1[indexOf(${CAUSES}.2, arrayMax(${CAUSES}.2))]`],
      },
      `${runs()}\nGROUP BY agent, release\nORDER BY agent, first_run DESC`,
    ),
    empty: "No runs in this range.",
    link: endedRuns(
      {},
      {
        columns: { agent: "agent", release: "release" },
        figures: { runs: {}, failure_rate: HAS_FAILED, suspect_rate: { failed: ["suspect"] } },
      },
    ),
  },
  latestFindings(
    {
      id: "latest",
      title: "Latest failures",
      description: "Each row is the first cause of a failed run. The newest run comes first.",
      width: 24,
    },
    "is_first_cause AND run_failed",
    "No run failed.",
  ),
];

export const failures: Dashboard = {
  id: "failures",
  title: "Failures",
  description: "What is failing, and in which agent, release and step?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "By label and step", panels: BY_LABEL },
    { title: "By agent and release", panels: BY_AGENT },
  ],
};
