import type { Dashboard, Panel, Thresholds } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { FAILED } from "../links.ts";
import type { DashboardSettings, Objectives } from "../settings.ts";
import {
  CAPACITY_ERROR,
  COMPLETE,
  count,
  DECIDED,
  FAILURE_RATE,
  ifAny,
  outOf,
  percentile,
  SUCCEEDED,
  total,
  UNPRICED_NOTE,
  WORKING_MS,
} from "../sql/aggregates.ts";
import { burnRate, latencyObjective, successObjective, target } from "../sql/objectives.ts";
import { is } from "../sql/placeholders.ts";
import { overTime, ranking, single, stacksBy, table } from "../sql/queries.ts";
import { runs, STEP_TIME, steps } from "../sql/scope.ts";

const BUDGET: Thresholds = { worse: "below", warning: 0.25, critical: 0 };

const overAllowance = ({ success }: Objectives): Thresholds => ({
  worse: "above",
  critical: Number((1 - success).toFixed(10)),
});

const headline = (objectives: Objectives): Panel[] => [
  {
    id: "runs",
    kind: "stat",
    title: "Runs",
    description: "Runs that ended in the range, or were last heard of in it.",
    width: 4,
    unit: "count",
    sql: single(
      count(is("source")),
      runs({ without: ["source"] }),
      ifAny(count(`NOT (${is("source")})`), "from other sources"),
    ),
    link: { to: "runs" },
  },
  {
    id: "failure-rate",
    kind: "stat",
    title: "Failure rate",
    description: "Runs known to have failed, among those that failed or ended normally.",
    width: 4,
    unit: "ratio",
    thresholds: overAllowance(objectives),
    sql: single(FAILURE_RATE, runs(), outOf(count("failed"), count(DECIDED), "decided")),
    link: FAILED,
  },
  {
    id: "budget-left",
    kind: "stat",
    title: "Error budget left",
    description: "The part still unspent of the failures that the success objective allows in this range.",
    width: 4,
    unit: "ratio",
    thresholds: BUDGET,
    sql: single(`1 - ${burnRate(successObjective(objectives))}`, runs()),
    link: FAILED,
  },
  {
    id: "suspect",
    kind: "stat",
    title: "Suspect runs",
    description: "Abandoned, or with an inferred error such as a loop. They spend no error budget.",
    width: 4,
    unit: "count",
    sql: single(count("suspect"), runs()),
    link: { to: "runs", where: { failed: ["suspect"] } },
  },
  {
    id: "latency-p95",
    kind: "stat",
    title: "Run time, p95",
    description: "The 95th percentile of finished runs, without their waits for a person.",
    width: 4,
    unit: "ms",
    sql: single(percentile(95, WORKING_MS, COMPLETE), runs()),
    link: { to: "runs" },
  },
  {
    id: "cost",
    kind: "stat",
    title: "Cost",
    description: "What the runs' model calls cost. Calls of unknown price are left out, so it may be too low.",
    width: 4,
    unit: "usd",
    sql: single(total("cost_usd"), runs(), UNPRICED_NOTE),
    link: { to: "runs" },
  },
];

const health = (objectives: Objectives): Panel[] => [
  {
    id: "runs-over-time",
    kind: "time",
    draw: "bars",
    title: "Runs by result",
    description: "Undecided runs are open, waiting or cancelled: they count as neither success nor failure.",
    width: 12,
    unit: "count",
    sql: overTime(
      "ended_at",
      {
        Succeeded: count(`${SUCCEEDED} AND NOT suspect`),
        Suspect: count("suspect"),
        Failed: count("failed"),
        Undecided: count(`NOT ${DECIDED} AND NOT suspect`),
      },
      runs(),
    ),
    link: { to: "runs" },
  },
  {
    id: "failure-rate-over-time",
    kind: "time",
    draw: "lines",
    title: "Failure rate",
    description: "Failed runs among the decided ones, against what the success objective allows.",
    width: 12,
    unit: "ratio",
    thresholds: overAllowance(objectives),
    sql: overTime("ended_at", { "Failure rate": FAILURE_RATE }, runs()),
    link: FAILED,
  },
];

const CAUSES: Panel[] = [
  {
    id: "failures-by-blame",
    kind: "time",
    draw: "bars",
    title: "Failures by blame",
    description: "Failed runs, by who is to blame for the first cause.",
    width: 12,
    unit: "count",
    sql: stacksBy({ time: "ended_at", by: "blame", value: count(), rows: `${runs()} AND failed` }),
    link: { ...FAILED, columns: { blame: "series" } },
  },
  {
    id: "failures-by-cluster",
    kind: "bars",
    title: "Failures by cluster",
    description: "Failed runs, by the family of their first cause.",
    width: 6,
    unit: "count",
    sql: ranking("first_cause_cluster", count(), `${runs()} AND failed`),
    link: { ...FAILED, columns: { cluster: "name" } },
  },
  {
    id: "labels",
    kind: "bars",
    title: "Labels",
    description: "Runs that carry each label, whether they failed or recovered.",
    width: 6,
    unit: "count",
    sql: ranking("arrayJoin(labels)", count(), runs()),
    link: { to: "runs", columns: { label: "name" } },
  },
];

const agents = (objectives: Objectives): Panel => ({
  id: "agents",
  title: "Agents against their objectives",
  description: "Each agent's success and speed, and what is left of both budgets in this range. Worst first.",
  width: 24,
  ...table(
    {
      agent: ["Agent", "text"],
      runs: ["Runs", "count", count()],
      failures: ["Failed", "count", count("failed")],
      success: ["Success", "ratio", `1 - ${FAILURE_RATE}`],
      objective: ["Objective", "ratio", target(objectives, "success")],
      budget_left: ["Error budget left", "ratio", `1 - ${burnRate(successObjective(objectives))}`, BUDGET],
      p95_ms: ["Run time, p95", "ms", percentile(95, WORKING_MS, COMPLETE)],
      latency_budget_left: ["Latency budget left", "ratio", `1 - ${burnRate(latencyObjective(objectives))}`, BUDGET],
      cost: ["Cost", "usd", total("cost_usd")],
    },
    `${runs()}\nGROUP BY agent\nORDER BY budget_left, runs DESC, agent`,
  ),
  empty: "No runs in this range.",
  link: { to: "runs", columns: { agent: "agent" } },
});

const LOAD: Panel[] = [
  {
    id: "capacity-errors",
    kind: "time",
    draw: "bars",
    title: "Capacity errors",
    description: "Model calls that met a rate limit, a spent quota or an overload, retried or not.",
    width: 12,
    unit: "count",
    sql: stacksBy({
      time: STEP_TIME,
      by: "error_class",
      value: count(),
      rows: steps("model", ["error_class"], CAPACITY_ERROR),
    }),
    link: { to: "runs", columns: { error_class: "series" } },
  },
  {
    id: "latency",
    kind: "time",
    draw: "lines",
    title: "Run time",
    description: "Percentiles of finished runs, without their waits for a person.",
    width: 12,
    unit: "ms",
    sql: overTime(
      "ended_at",
      { p50: percentile(50, WORKING_MS), p95: percentile(95, WORKING_MS), p99: percentile(99, WORKING_MS) },
      `${runs()} AND ${COMPLETE}`,
    ),
    link: { to: "runs" },
  },
  {
    id: "tokens",
    kind: "time",
    draw: "bars",
    title: "Tokens",
    description: "Reported tokens, at the end of their run. Input includes the cache, and output reasoning.",
    width: 12,
    unit: "count",
    sql: overTime("ended_at", { Input: total("input_tokens"), Output: total("output_tokens") }, runs()),
    link: { to: "runs" },
  },
  {
    id: "cost-by-agent",
    kind: "time",
    draw: "bars",
    title: "Cost by agent",
    description: "Known cost, at the end of its run.",
    width: 12,
    unit: "usd",
    sql: stacksBy({ time: "ended_at", by: "agent", value: total("cost_usd"), rows: runs() }),
    link: { to: "runs", columns: { agent: "series" } },
  },
];

export const overview = ({ objectives }: DashboardSettings): Dashboard => ({
  id: "overview",
  title: "Overview",
  description: "Are we healthy?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Health", panels: [...headline(objectives), ...health(objectives)] },
    { title: "What fails", panels: [...CAUSES, agents(objectives)] },
    { title: "Capacity, speed and cost", panels: LOAD },
  ],
});
