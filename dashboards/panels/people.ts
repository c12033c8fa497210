import type { StepColumn } from "../../src/store/views.ts";
import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import type { DashboardSettings } from "../settings.ts";
import { COST_PER_SUCCESS, count, DECIDED, mean, outOf, percentile, share, total } from "../sql/aggregates.ts";
import { overTime, single, table } from "../sql/queries.ts";
import { runs, steps } from "../sql/scope.ts";

const WORK_MS = "(ifNull(review_ms, 0) + ifNull(fix_ms, 0) + ifNull(switch_ms, 0))";
const ALL_MS = `(${WORK_MS} + waiting_ms)`;
const REPORTS_TIME = "(coalesce(review_ms, fix_ms, switch_ms) IS NOT NULL OR waiting_ms > 0)";
const HAS_FEEDBACK = "(coalesce(rating, review_ms, fix_ms, switch_ms) IS NOT NULL OR overridden IS NOT NULL)";
const WAITING = total("waiting_ms", "waiting_ms > 0");
const OVERRIDE_RATE = share("ifNull(overridden, false)", "overridden IS NOT NULL");

/** A rule that approves by itself says nothing about trust. */
const approvalsByPeople = (...columns: StepColumn[]): string =>
  steps("approval", ["outcome", "detail", ...columns], "JSONExtractBool(detail, 'by_person')");
const ACCEPTANCE = share("outcome = 'approved'", "outcome != 'pending'");

function costWith(time: string, rate: number | undefined): string {
  const price = rate ?? "CAST(NULL, 'Nullable(Float64)')";
  const successes = count("NOT failed AND ending = 'normal' AND cost_usd IS NOT NULL");
  return `${total(`(cost_usd + ${time} / 3600000 * ${price})`, DECIDED)} / nullIf(${successes}, 0)`;
}

const time = (rate: number | undefined): Panel[] => [
  {
    id: "time",
    kind: "stat",
    title: "People's time",
    description: "Reviewing, fixing, switching tools and waiting for approval, as far as they were reported.",
    width: 6,
    unit: "ms",
    sql: single(total(ALL_MS, REPORTS_TIME), runs(), outOf(count(REPORTS_TIME), count(), "runs report any")),
  },
  {
    id: "model-cost",
    kind: "stat",
    title: "Cost per success, models only",
    description: "The cost of the decided runs, failures too, for each one that succeeded.",
    width: 6,
    unit: "usd",
    sql: single(COST_PER_SUCCESS, runs()),
  },
  {
    id: "full-cost",
    kind: "stat",
    title: "Cost per success, with people",
    description: "The same with people's reported time, at people.hourly_rate_usd in the config file.",
    width: 6,
    unit: "usd",
    sql: single(
      costWith(ALL_MS, rate),
      runs(),
      rate === undefined ? "'set people.hourly_rate_usd'" : `'at ${rate} USD an hour'`,
    ),
  },
  {
    id: "coverage",
    kind: "stat",
    title: "Runs with feedback",
    description: "The others add no time here, though they may have taken some.",
    width: 6,
    unit: "ratio",
    sql: single(share(HAS_FEEDBACK), runs()),
  },
  {
    id: "time-by-kind",
    kind: "time",
    draw: "bars",
    title: "Time by kind",
    description: "Reported time, at the end of the run that it was spent on.",
    width: 24,
    unit: "ms",
    sql: overTime(
      "ended_at",
      {
        Reviewing: total("review_ms"),
        Fixing: total("fix_ms"),
        "Switching tools": total("switch_ms"),
        "Waiting for approval": WAITING,
      },
      `${runs()} AND ${REPORTS_TIME}`,
    ),
    link: { to: "runs" },
  },
  {
    id: "agents",
    title: "Agents",
    description: "A wait for approval may be nobody's work, so the cost per success is given with and without it.",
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
        model_cost: ["Per success: models", "usd", COST_PER_SUCCESS],
        work_cost: ["With work", "usd", costWith(WORK_MS, rate)],
        full_cost: ["With work and waits", "usd", costWith(ALL_MS, rate)],
      },
      `${runs()}\nGROUP BY agent\nORDER BY ${total(ALL_MS)} DESC, agent`,
    ),
    empty: "No runs in this range.",
    link: { to: "runs", columns: { agent: "agent" } },
  },
];

const TRUST: Panel[] = [
  {
    id: "override-rate",
    kind: "stat",
    title: "Overridden",
    description: "Runs whose result a person replaced, among those whose feedback says either way.",
    width: 8,
    unit: "ratio",
    sql: single(OVERRIDE_RATE, runs()),
  },
  {
    id: "acceptance",
    kind: "stat",
    title: "Accepted",
    description: "Actions and edits that a person approved, among those that a person decided.",
    width: 8,
    unit: "ratio",
    sql: single(ACCEPTANCE, approvalsByPeople()),
  },
  {
    id: "rating",
    kind: "stat",
    title: "Rating",
    description: "The mean of the rated runs, from worst at 0% to best at 100%.",
    width: 8,
    unit: "ratio",
    sql: single(mean("rating"), runs(), outOf(count("rating IS NOT NULL"), count(), "runs rated")),
  },
  {
    id: "trust",
    kind: "time",
    draw: "lines",
    title: "Overrides and ratings",
    description: "Among the runs with such feedback, at each run's end.",
    width: 12,
    unit: "ratio",
    sql: overTime("ended_at", { Overridden: OVERRIDE_RATE, Rating: mean("rating") }, `${runs()} AND ${HAS_FEEDBACK}`),
    link: { to: "runs" },
  },
  {
    id: "approvals",
    title: "Approvals by tool",
    description: "What people were asked to approve, and how long the agent waited for them.",
    width: 12,
    ...table(
      {
        name: ["Tool", "text"],
        requests: ["Asked", "count", count()],
        pending: ["Pending", "count", count("outcome = 'pending'")],
        accepted: ["Accepted", "ratio", ACCEPTANCE],
        p50_ms: ["Wait, p50", "ms", percentile(50, "duration_ms")],
        p95_ms: ["Wait, p95", "ms", percentile(95, "duration_ms")],
      },
      `${approvalsByPeople("name", "duration_ms")}\nGROUP BY name\nORDER BY requests DESC, name`,
    ),
    empty: "Nobody was asked for an approval.",
    link: { to: "runs", columns: { tool: "name" } },
  },
];

export const people = (settings: DashboardSettings): Dashboard => ({
  id: "people",
  title: "People",
  description: "What do the agents cost the people around them, and are they trusted?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Time and cost", panels: time(settings.people.hourly_rate_usd) },
    { title: "Trust", panels: TRUST },
  ],
});
