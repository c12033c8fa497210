import { DECIDED, RESULT } from "../../src/sql/expressions.ts";
import type { Dashboard, Panel, Thresholds } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { byStep, endedRuns, HAS_COST, HAS_FAILED, runsWithStep } from "../links.ts";
import type { DashboardSettings, Objectives } from "../settings.ts";
import {
  atLeast,
  CAPACITY_ERROR,
  CHECKED,
  COMPLETE,
  count,
  DID_NOT_FAIL,
  FAILURE_RATE,
  ifAny,
  outOf,
  percentileOf,
  percentilesOf,
  share,
  total,
  UNPRICED_CALLS,
} from "../sql/aggregates.ts";
import { burnRate, hasWholeSeconds, latencyBurnRate, successObjective, target } from "../sql/objectives.ts";
import { is } from "../sql/placeholders.ts";
import { costValue, overTime, ranking, singleValue, stackedSeries, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { runs, steps, usage } from "../sql/scope.ts";

const BUDGET: Thresholds = { worse: "below", warning: 0.25, critical: 0 };

const FAILED = endedRuns(HAS_FAILED);
const TIMED = endedRuns({ ending: ["normal", "error", "limit"], with: ["duration_ms>=0"] });

/** The series of each result. */
const RESULTS = {
  "Passed checks": "passed",
  "Did not fail, unchecked": "unchecked",
  Suspect: "suspect",
  Failed: "failed",
  Undecided: "undecided",
};
const forEachResult = <Value>(valueFor: (result: string) => Value): Record<string, Value> =>
  Object.fromEntries(Object.entries(RESULTS).map(([series, result]) => [series, valueFor(result)]));

const overAllowance = ({ success }: Objectives): Thresholds => ({
  worse: "above",
  critical: Number((1 - success).toFixed(10)),
});

const stats = (objectives: Objectives): Panel[] => [
  {
    id: "runs",
    kind: "stat",
    title: "Runs",
    description: "The number of runs that ended in this range. A run that has not ended counts at its last activity.",
    width: 4,
    unit: "count",
    sql: singleValue(
      count(is("source")),
      runs({ without: ["source"] }),
      ifAny(count(`NOT (${is("source")})`), "Runs from other sources"),
    ),
    link: endedRuns(),
  },
  {
    id: "failure-rate",
    kind: "stat",
    title: "Failure rate",
    description: "The share of runs that are known to have failed, among those that failed or ended normally.",
    width: 4,
    unit: "ratio",
    thresholds: overAllowance(objectives),
    sql: singleValue(FAILURE_RATE, runs(), outOf(count("failed"), count(DECIDED), "runs with a result")),
    link: FAILED,
  },
  {
    id: "budget-left",
    kind: "stat",
    title: "Error budget left",
    description:
      "The success objective allows some failures in this range. This is the share of them that is still unused.",
    width: 4,
    unit: "ratio",
    thresholds: BUDGET,
    sql: singleValue(`1 - ${burnRate(successObjective(objectives))}`, runs()),
  },
  {
    id: "suspect",
    kind: "stat",
    title: "Suspect runs",
    description:
      "These runs were abandoned or have an inferred error, such as a loop. They do not spend the error budget.",
    width: 4,
    unit: "count",
    sql: singleValue(count("suspect"), runs()),
    link: endedRuns({ failed: ["suspect"] }),
  },
  {
    id: "latency-p95",
    kind: "stat",
    title: "Run duration, p95",
    description: "The 95th percentile of the duration of finished runs. Time spent waiting for a person is left out.",
    width: 4,
    unit: "ms",
    sql: singleValue(percentileOf(95, "working_ms", COMPLETE), runs()),
    link: TIMED,
  },
  {
    id: "cost",
    kind: "stat",
    title: "Cost",
    description:
      "The total cost of the runs' model calls, or of the calls to the chosen models. What has no price is left out.",
    width: 4,
    unit: "usd",
    sql: costValue(usage()),
    link: endedRuns(HAS_COST),
  },
];

const health = (objectives: Objectives): Panel[] => [
  {
    id: "runs-over-time",
    kind: "time",
    draw: "bars",
    title: "Runs by result",
    description:
      "An unchecked run ended normally, but no check confirmed its result. Undecided runs are open, waiting or cancelled.",
    width: 12,
    unit: "count",
    sql: overTime(
      AT,
      {
        Succeeded: count(`${DID_NOT_FAIL} AND NOT suspect`),
        ...forEachResult((result) => count(`${RESULT} = '${result}'`)),
      },
      runs(),
    ),
    // The API's clients may read this column. It counts unchecked runs too, so a chart would mislead with it.
    hidden: ["Succeeded"],
    link: endedRuns({}, { figures: forEachResult((result) => ({ with: [`result=${result}`] })) }),
  },
  {
    id: "failure-rate-over-time",
    kind: "time",
    draw: "lines",
    title: "Failure rate",
    description:
      "The share of runs that failed, among those that failed or ended normally. The threshold is the objective's limit.",
    width: 12,
    unit: "ratio",
    thresholds: overAllowance(objectives),
    sql: overTime(AT, { "Failure rate": FAILURE_RATE }, runs()),
    link: FAILED,
  },
];

const CAUSES: Panel[] = [
  {
    id: "failures-by-blame",
    kind: "time",
    draw: "bars",
    title: "Failures by blame",
    description:
      "Failed runs are grouped by who caused the failure: the provider, a gateway, a tool, the agent or an attacker.",
    width: 12,
    unit: "count",
    sql: stackedSeries({ time: AT, by: "blame", value: count(), rows: `${runs()} AND failed` }),
    link: endedRuns(HAS_FAILED, { columns: { blame: "series" } }),
  },
  {
    id: "failures-by-cluster",
    kind: "bars",
    title: "Failures by cluster",
    description: "Failed runs are grouped by the cluster of their first cause. A cluster is a group of related labels.",
    width: 6,
    unit: "count",
    sql: ranking("first_cause_cluster", count(), `${runs()} AND failed`),
    link: endedRuns(HAS_FAILED, { columns: { cluster: "name" } }),
  },
  {
    id: "labels",
    kind: "bars",
    title: "Labels",
    description: "The number of runs with each label, whether they failed or recovered.",
    width: 6,
    unit: "count",
    sql: ranking("arrayJoin(labels)", count(), runs()),
    link: endedRuns({}, { columns: { label: "name" } }),
  },
];

const agents = (objectives: Objectives): Panel => ({
  id: "agents",
  title: "Agents against their objectives",
  description:
    "The worst agent comes first. Both shares are of the runs that failed or ended normally. An unchecked run may be wrong.",
  width: 24,
  ...table(
    {
      agent: ["Agent", "text"],
      runs: ["Runs", "count", count()],
      failures: ["Failed", "count", count("failed")],
      success: ["Did not fail", "ratio", `1 - ${FAILURE_RATE}`],
      checked: ["Checked", "ratio", share(CHECKED, DECIDED)],
      objective: ["Objective", "ratio", target(objectives, "success")],
      budget_left: ["Error budget left", "ratio", `1 - ${burnRate(successObjective(objectives))}`, BUDGET],
      p95_ms: ["Run duration, p95", "ms", percentileOf(95, "working_ms", COMPLETE)],
      latency_budget_left: ["Latency budget left", "ratio", `1 - ${latencyBurnRate(objectives)}`, BUDGET],
      cost: ["Cost", "usd", total("cost_usd")],
      at_least: ["", "text", atLeast()],
    },
    `${usage(hasWholeSeconds(objectives) ? {} : { seconds: 0 })}\nGROUP BY agent\nORDER BY budget_left, runs DESC, agent`,
  ),
  empty: "No runs in this range.",
  link: endedRuns({}, { columns: { agent: "agent" }, figures: { runs: {}, failures: HAS_FAILED } }),
});

const RUN_MS = percentilesOf([50, 95, 99], "working_ms");

const LOAD: Panel[] = [
  {
    id: "capacity-errors",
    kind: "time",
    draw: "bars",
    title: "Capacity errors",
    description:
      "The number of model calls that hit a rate limit, an exhausted quota or an overload, even if a retry succeeded.",
    width: 12,
    unit: "count",
    sql: stackedSeries({
      time: AT,
      by: "error_class",
      value: count(),
      rows: steps("model", ["error_class"], CAPACITY_ERROR),
    }),
    link: runsWithStep("model", [], byStep("error_class")),
  },
  {
    id: "latency",
    kind: "time",
    draw: "lines",
    title: "Run duration",
    description: "These are percentiles of the duration of finished runs. Time spent waiting for a person is left out.",
    width: 12,
    unit: "ms",
    sql: overTime(AT, { p50: RUN_MS[50], p95: RUN_MS[95], p99: RUN_MS[99] }, `${runs()} AND ${COMPLETE}`),
    link: TIMED,
  },
  {
    id: "tokens",
    kind: "time",
    draw: "bars",
    title: "Tokens",
    description:
      "Tokens are counted when their run ended. Input includes cached tokens, and output includes reasoning tokens.",
    width: 12,
    unit: "count",
    sql: overTime(AT, { Input: total("input_tokens"), Output: total("output_tokens") }, usage()),
    link: endedRuns({}, { figures: { Input: { with: ["input_tokens>0"] }, Output: { with: ["output_tokens>0"] } } }),
  },
  {
    id: "cost-by-agent",
    kind: "time",
    draw: "bars",
    title: "Cost by agent",
    description: "The known cost is counted when each run ended.",
    width: 12,
    unit: "usd",
    sql: stackedSeries({
      time: AT,
      by: "agent",
      value: total("cost_usd"),
      unpriced: UNPRICED_CALLS,
      rows: usage(),
    }),
    link: endedRuns(HAS_COST, { columns: { agent: "series" } }),
  },
];

export const overview = ({ objectives }: DashboardSettings): Dashboard => ({
  id: "overview",
  title: "Overview",
  description: "Are the agents healthy?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Health", panels: [...stats(objectives), ...health(objectives)] },
    { title: "What fails", panels: [...CAUSES, agents(objectives)] },
    { title: "Capacity, speed and cost", panels: LOAD },
  ],
});
