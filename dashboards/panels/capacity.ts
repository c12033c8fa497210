import { REQUESTED_MODEL } from "../../src/sql/expressions.ts";
import type { Dashboard, Panel, Thresholds } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { byStep, CAPACITY_ERRORS, endedRuns, HAS_FAILED, runsWithStep } from "../links.ts";
import { CAPACITY_ERROR, count, outOf, percentileOf, share, total } from "../sql/aggregates.ts";
import { lineSeries, overTime, singleValue, stackedSeries, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { MODEL_COLUMNS, runs, steps } from "../sql/scope.ts";

const ROUTE_COLUMNS = ["outcome", "run_failed", "run_ending"];
const ROUTES = steps("route", ROUTE_COLUMNS);
const LOW: Thresholds = { worse: "below", warning: 0.2, critical: 0.1 };

const RUN_DECIDED = "(run_failed OR run_ending = 'normal')";
/**
 * Among the routes that fell back, the share in which a fallback answered and the run did not fail. A `stopped` route
 * gave up on an error that no other model would cure, so it says nothing about the fallbacks.
 */
const SAVED = share(
  "outcome = 'fallback' AND NOT run_failed",
  `outcome IN ('fallback', 'exhausted') AND ${RUN_DECIDED}`,
);

const RETRIED = { with: ["retry_ms>0"] };
const stepWith = (...terms: string[]) => ({ with_step: terms });

const STATS: Panel[] = [
  {
    id: "error-rate",
    kind: "stat",
    title: "Capacity error rate",
    description:
      "The share of model calls that hit a rate limit, an exhausted quota or an overload. Each attempt counts as a call.",
    width: 6,
    unit: "ratio",
    thresholds: { worse: "above", warning: 0.02, critical: 0.1 },
    sql: singleValue(
      share(CAPACITY_ERROR),
      steps("model", ["error_class"]),
      outOf(count(CAPACITY_ERROR), count(), "calls"),
    ),
    link: runsWithStep("model", CAPACITY_ERRORS),
  },
  {
    id: "runs-lost",
    kind: "stat",
    title: "Runs failed by capacity errors",
    description: "The number of failed runs whose first cause is a rate limit, an exhausted quota or an overload.",
    width: 6,
    unit: "count",
    sql: singleValue(count("failed AND first_cause = 'capacity_error'"), runs()),
    link: endedRuns({ ...HAS_FAILED, cause: ["capacity_error"] }),
  },
  {
    id: "retry-time",
    kind: "stat",
    title: "Time lost to retries",
    description: "The total time from the start of each failed model call to the retry or fallback that followed it.",
    width: 6,
    unit: "ms",
    sql: singleValue(total("retry_ms"), runs(), outOf(count("retry_ms > 0"), count(), "runs retried")),
    link: endedRuns(RETRIED),
  },
  {
    id: "saved",
    kind: "stat",
    title: "Saved by a fallback",
    description:
      "Among the routes that fell back or were exhausted, the share in which a fallback answered and the run did not fail.",
    width: 6,
    unit: "ratio",
    sql: singleValue(SAVED, ROUTES),
    link: {
      to: "runs",
      where: { ...stepWith("kind=route", "outcome=fallback"), ending: ["normal"], with: ["result!=failed"] },
    },
  },
];

const LIMITS: Panel[] = [
  {
    id: "errors-by-class",
    kind: "time",
    draw: "bars",
    title: "Failed calls by error class",
    description: "This counts every failed model call, whether it failed for lack of capacity or for another reason.",
    width: 12,
    unit: "count",
    sql: stackedSeries({
      time: AT,
      by: "error_class",
      value: count(),
      rows: steps("model", ["error_class"], "error_class != ''"),
    }),
    link: runsWithStep("model", [], byStep("error_class")),
  },
  {
    id: "rate-by-provider",
    kind: "time",
    draw: "lines",
    title: "Capacity errors by provider",
    description: "The share of each provider's calls that hit a rate limit, an exhausted quota or an overload.",
    width: 12,
    unit: "ratio",
    sql: lineSeries({
      time: AT,
      by: "provider",
      value: share(CAPACITY_ERROR),
      rows: steps("model", ["provider", "error_class"]),
    }),
    link: runsWithStep("model", CAPACITY_ERRORS, byStep("provider")),
  },
  {
    id: "models",
    title: "Providers and models",
    description:
      "Calls are grouped by the requested model, because no model answers a failed call. The most errors come first.",
    width: 24,
    ...table(
      {
        provider: ["Provider", "text"],
        requested: ["Model", "text", REQUESTED_MODEL],
        gateway: ["Gateway", "text"],
        calls: ["Calls", "count", count()],
        rate_limited: ["Rate limit", "count", count("error_class = 'rate_limit'")],
        out_of_quota: ["Quota", "count", count("error_class = 'quota_exhausted'")],
        overloaded: ["Overload", "count", count("error_class = 'overloaded'")],
        other_errors: ["Other errors", "count", count(`error_class != '' AND NOT ${CAPACITY_ERROR}`)],
        error_rate: ["Error rate", "ratio", share("error_class != ''")],
        headroom: ["Lowest headroom", "ratio", "min(lowest_headroom)", LOW],
      },
      `${steps("model", ["provider", ...MODEL_COLUMNS, "gateway", "error_class", "lowest_headroom"])}
GROUP BY provider, requested, gateway
ORDER BY calls * error_rate DESC, calls DESC, provider, requested`,
    ),
    empty: "No model calls in this range.",
    link: runsWithStep("model", [], {
      terms: { with_step: { "provider=": "provider", "request_model=": "requested", "gateway=": "gateway" } },
      figures: {
        calls: {},
        rate_limited: stepWith("error_class=rate_limit"),
        out_of_quota: stepWith("error_class=quota_exhausted"),
        overloaded: stepWith("error_class=overloaded"),
        other_errors: stepWith("error_class!=", ...CAPACITY_ERRORS.map((term) => term.replace("=", "!="))),
      },
    }),
  },
  {
    id: "headroom",
    kind: "time",
    draw: "lines",
    title: "Rate limit headroom",
    description:
      "The median share of the request or token limit that was left, whichever was lower. Not all providers report it.",
    width: 12,
    unit: "ratio",
    thresholds: LOW,
    sql: lineSeries({
      time: AT,
      by: REQUESTED_MODEL,
      value: percentileOf(50, "headroom"),
      rows: steps("model", [...MODEL_COLUMNS, "headroom"], "headroom IS NOT NULL"),
    }),
    link: runsWithStep("model", ["headroom>=0"], byStep("request_model")),
  },
  {
    id: "retry-time-by-agent",
    kind: "time",
    draw: "bars",
    title: "Time lost to retries",
    description: "The time that each agent spent on failed model calls and on the pauses before retrying them.",
    width: 12,
    unit: "ms",
    sql: stackedSeries({ time: AT, by: "agent", value: total("retry_ms"), rows: `${runs()} AND retry_ms > 0` }),
    link: endedRuns(RETRIED, { columns: { agent: "series" } }),
  },
];

const ROUTING: Panel[] = [
  {
    id: "routes",
    kind: "time",
    draw: "bars",
    title: "Routes by result",
    description:
      "A route is a choice among models, reported by the SDK or a gateway. It is exhausted when every model failed.",
    width: 10,
    unit: "count",
    sql: overTime(
      AT,
      {
        "First choice": count("outcome = 'first_choice'"),
        Fallback: count("outcome = 'fallback'"),
        Exhausted: count("outcome = 'exhausted'"),
      },
      ROUTES,
    ),
    link: runsWithStep("route", [], {
      figures: {
        "First choice": stepWith("outcome=first_choice"),
        Fallback: stepWith("outcome=fallback"),
        Exhausted: stepWith("outcome=exhausted"),
      },
    }),
  },
  {
    id: "chains",
    title: "Fallback chains",
    description: "This shows how often each chain of models used a fallback, and how often the run then did not fail.",
    width: 14,
    ...table(
      {
        agent: ["Agent", "text"],
        chain: ["Chain", "text"],
        uses: ["Uses", "count", count()],
        fallbacks: ["Fell back", "count", count("outcome = 'fallback'")],
        exhausted: ["Exhausted", "count", count("outcome = 'exhausted'")],
        saved: ["Saved", "ratio", SAVED],
      },
      `${steps("route", ["agent", "chain", ...ROUTE_COLUMNS])}\nGROUP BY agent, chain\nORDER BY fallbacks + exhausted DESC, uses DESC, agent, chain`,
    ),
    empty: "No routes were reported in this range.",
    link: runsWithStep("route", [], {
      ...byStep("chain", "chain"),
      columns: { agent: "agent" },
      figures: { uses: {}, fallbacks: stepWith("outcome=fallback"), exhausted: stepWith("outcome=exhausted") },
    }),
  },
];

export const capacity: Dashboard = {
  id: "capacity",
  title: "Capacity and routing",
  description: "Which provider or model is rate-limited, out of quota or overloaded?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Limits", panels: [...STATS, ...LIMITS] },
    { title: "Routing", panels: ROUTING },
  ],
};
