import { DECIDED } from "../../src/sql/expressions.ts";
import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { byStep, endedRuns, runsWithStep } from "../links.ts";
import type { DashboardSettings } from "../settings.ts";
import {
  atLeast,
  COST_PER_UNFAILED_RUN,
  count,
  DID_NOT_FAIL,
  mean,
  outOf,
  percentileOf,
  share,
  total,
  UNPRICED_PER_UNFAILED_RUN,
} from "../sql/aggregates.ts";
import { costValue, overTime, singleValue, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { runs, steps, usage } from "../sql/scope.ts";

const WORK_MS = "(ifNull(review_ms, 0) + ifNull(fix_ms, 0) + ifNull(switch_ms, 0))";
const ALL_MS = `(${WORK_MS} + waiting_ms)`;
const REPORTS_TIME = "(coalesce(review_ms, fix_ms, switch_ms) IS NOT NULL OR waiting_ms > 0)";
const HAS_FEEDBACK = "(coalesce(rating, review_ms, fix_ms, switch_ms) IS NOT NULL OR overridden IS NOT NULL)";
const WAITING = total("waiting_ms", "waiting_ms > 0");
const OVERRIDE_RATE = share("ifNull(overridden, false)", "overridden IS NOT NULL");

/** Automatic approvals are left out, because they say nothing about whether people trust the agent. */
const approvalsByPeople = (...columns: string[]): string =>
  steps("approval", ["outcome", "by_person", ...columns], "by_person");
const ACCEPTANCE = share("outcome = 'approved'", "outcome != 'pending'");

function costWith(time: string, rate: number | undefined): string {
  const price = rate ?? "CAST(NULL, 'Nullable(Float64)')";
  const unfailed = count(`${DID_NOT_FAIL} AND cost_usd IS NOT NULL`);
  return `${total(`(cost_usd + ${time} / 3600000 * ${price})`, DECIDED)} / nullIf(${unfailed}, 0)`;
}

const time = (rate: number | undefined): Panel[] => [
  {
    id: "time",
    kind: "stat",
    title: "People's time",
    description: "The reported time spent on reviewing, fixing, switching tools and waiting for approval.",
    width: 6,
    unit: "ms",
    sql: singleValue(total(ALL_MS, REPORTS_TIME), runs(), outOf(count(REPORTS_TIME), count(), "runs report time")),
  },
  {
    id: "model-cost",
    kind: "stat",
    title: "Cost per non-failed run, models only",
    description:
      "The model cost of the runs that failed or ended normally, divided by the number of them that did not fail.",
    width: 6,
    unit: "usd",
    sql: costValue(usage(), COST_PER_UNFAILED_RUN, UNPRICED_PER_UNFAILED_RUN),
  },
  {
    id: "full-cost",
    kind: "stat",
    title: "Cost per non-failed run, with people",
    description:
      "This adds people's reported time to the model cost, at the rate people.hourly_rate_usd in the config file.",
    width: 6,
    unit: "usd",
    sql: costValue(
      usage(),
      costWith(ALL_MS, rate),
      UNPRICED_PER_UNFAILED_RUN,
      rate === undefined ? "Set people.hourly_rate_usd in the config file" : `at ${rate} USD an hour`,
    ),
  },
  {
    id: "coverage",
    kind: "stat",
    title: "Runs with feedback",
    description:
      "The share of runs that have feedback. The other runs may have taken people's time that nobody reported.",
    width: 6,
    unit: "ratio",
    sql: singleValue(share(HAS_FEEDBACK), runs()),
  },
  {
    id: "time-by-kind",
    kind: "time",
    draw: "bars",
    title: "Time by kind",
    description: "People's reported time is counted when the run that it was spent on ended.",
    width: 24,
    unit: "ms",
    sql: overTime(
      AT,
      {
        Reviewing: total("review_ms"),
        Fixing: total("fix_ms"),
        "Switching tools": total("switch_ms"),
        "Waiting for approval": WAITING,
      },
      `${runs()} AND ${REPORTS_TIME}`,
    ),
    link: endedRuns(
      {},
      {
        figures: {
          Reviewing: { with: ["review_ms>0"] },
          Fixing: { with: ["fix_ms>0"] },
          "Switching tools": { with: ["switch_ms>0"] },
          "Waiting for approval": { with: ["waiting_ms>0"] },
        },
      },
    ),
  },
  {
    id: "agents",
    title: "Agents",
    description:
      "Waiting for an approval may take nobody's time, so the cost per non-failed run is shown with and without it.",
    width: 24,
    ...table(
      {
        agent: ["Agent", "text"],
        reviewing: ["Reviewing", "ms", total("review_ms")],
        fixing: ["Fixing", "ms", total("fix_ms")],
        switching: ["Switching", "ms", total("switch_ms")],
        waiting: ["Waiting", "ms", WAITING],
        override_rate: ["Overridden", "ratio", OVERRIDE_RATE],
        mean_rating: ["Rating", "ratio", mean("rating")],
        model_cost: ["Cost per non-failed run", "usd", COST_PER_UNFAILED_RUN],
        work_cost: ["With work", "usd", costWith(WORK_MS, rate)],
        full_cost: ["With work and waits", "usd", costWith(ALL_MS, rate)],
        at_least: ["", "text", atLeast(UNPRICED_PER_UNFAILED_RUN)],
      },
      `${usage()}\nGROUP BY agent\nORDER BY ${total(ALL_MS)} DESC, agent`,
    ),
    empty: "No runs in this range.",
    link: endedRuns({}, { columns: { agent: "agent" } }),
  },
];

const TRUST: Panel[] = [
  {
    id: "override-rate",
    kind: "stat",
    title: "Overridden",
    description:
      "The share of runs whose result a person replaced, among the runs whose feedback says whether that happened.",
    width: 8,
    unit: "ratio",
    sql: singleValue(OVERRIDE_RATE, runs()),
  },
  {
    id: "acceptance",
    kind: "stat",
    title: "Accepted",
    description:
      "The share of actions and edits that a person approved, among those that a person approved or rejected.",
    width: 8,
    unit: "ratio",
    sql: singleValue(ACCEPTANCE, approvalsByPeople()),
  },
  {
    id: "rating",
    kind: "stat",
    title: "Rating",
    description: "The mean rating of the rated runs, where 0% is the worst and 100% is the best.",
    width: 8,
    unit: "ratio",
    sql: singleValue(mean("rating"), runs(), outOf(count("rating IS NOT NULL"), count(), "runs rated")),
  },
  {
    id: "trust",
    kind: "time",
    draw: "lines",
    title: "Overrides and ratings",
    description: "Only runs with feedback are included, and each is counted when it ended.",
    width: 12,
    unit: "ratio",
    sql: overTime(AT, { Overridden: OVERRIDE_RATE, Rating: mean("rating") }, `${runs()} AND ${HAS_FEEDBACK}`),
    link: endedRuns({}, { figures: { Overridden: { with: ["overridden=true"] }, Rating: { with: ["rating>=0"] } } }),
  },
  {
    id: "approvals",
    title: "Approvals by tool",
    description: "This shows which tools people were asked to approve, and how long the agent waited for the decision.",
    width: 12,
    ...table(
      {
        name: ["Tool", "text"],
        requests: ["Requests", "count", count()],
        pending: ["Pending", "count", count("outcome = 'pending'")],
        accepted: ["Accepted", "ratio", ACCEPTANCE],
        p50_ms: ["Wait, p50", "ms", percentileOf(50, "duration_ms")],
        p95_ms: ["Wait, p95", "ms", percentileOf(95, "duration_ms")],
      },
      `${approvalsByPeople("name", "duration_ms")}\nGROUP BY name\nORDER BY requests DESC, name`,
    ),
    empty: "Nobody was asked for an approval.",
    link: runsWithStep("approval", ["by_person=true"], {
      ...byStep("name", "name"),
      figures: { requests: {}, pending: { with_step: ["outcome=pending"] } },
    }),
  },
];

export const people = (settings: DashboardSettings): Dashboard => ({
  id: "people",
  title: "People",
  description: "How much human work do the agents cause, and do people trust them?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Time and cost", panels: time(settings.people.hourly_rate_usd) },
    { title: "Trust", panels: TRUST },
  ],
});
