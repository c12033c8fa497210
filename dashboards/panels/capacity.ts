import type { Dashboard, Panel, Thresholds } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { labelled } from "../links.ts";
import {
  CAPACITY_ERROR,
  count,
  HEADROOM,
  HEADROOM_COLUMNS,
  lesser,
  outOf,
  percentile,
  share,
  total,
} from "../sql/aggregates.ts";
import { linesBy, overTime, single, stacksBy, table } from "../sql/queries.ts";
import { MODEL_COLUMNS, REQUESTED_MODEL, runs, STEP_TIME, steps } from "../sql/scope.ts";

const ROUTES = steps("route", ["outcome"]);
const LOW: Thresholds = { worse: "below", warning: 0.2, critical: 0.1 };

const RUN_DECIDED = "(run_failed OR run_ending = 'normal')";
/** Of the routes whose first choice failed, those that found another and whose run then succeeded. */
const SAVED = share("outcome = 'fallback' AND NOT run_failed", `outcome != 'first_choice' AND ${RUN_DECIDED}`);

const HEADLINE: Panel[] = [
  {
    id: "error-rate",
    kind: "stat",
    title: "Calls refused for capacity",
    description: "Rate limits, spent quotas and overloads among all model calls. Each attempt counts.",
    width: 6,
    unit: "ratio",
    thresholds: { worse: "above", warning: 0.02, critical: 0.1 },
    sql: single(share(CAPACITY_ERROR), steps("model", ["error_class"]), outOf(count(CAPACITY_ERROR), count(), "calls")),
    link: labelled("capacity_error"),
  },
  {
    id: "runs-lost",
    kind: "stat",
    title: "Runs lost to capacity",
    description: "Failed runs whose first cause is a rate limit, a spent quota or an overload.",
    width: 6,
    unit: "count",
    sql: single(count("failed AND first_cause = 'capacity_error'"), runs()),
    link: { to: "runs", where: { label: ["capacity_error"], failed: ["true"] } },
  },
  {
    id: "retry-time",
    kind: "stat",
    title: "Time lost to retries",
    description: "From each failed model call to the retry or fallback that followed it, summed over the runs.",
    width: 6,
    unit: "ms",
    sql: single(total("retry_ms"), runs(), outOf(count("retry_ms > 0"), count(), "runs retried")),
    link: labelled("capacity_error", "model_error"),
  },
  {
    id: "saved",
    kind: "stat",
    title: "Saved by a fallback",
    description: "Of the routes whose first choice failed, those where another answered and the run succeeded.",
    width: 6,
    unit: "ratio",
    sql: single(SAVED, ROUTES),
    link: labelled("capacity_error", "model_error"),
  },
];

const LIMITS: Panel[] = [
  {
    id: "errors-by-class",
    kind: "time",
    draw: "bars",
    title: "Failed calls by class",
    description: "Every failed model call, for capacity or another reason.",
    width: 12,
    unit: "count",
    sql: stacksBy({
      time: STEP_TIME,
      by: "error_class",
      value: count(),
      rows: steps("model", ["error_class"], "error_class != ''"),
    }),
    link: { to: "runs", columns: { error_class: "series" } },
  },
  {
    id: "rate-by-provider",
    kind: "time",
    draw: "lines",
    title: "Capacity errors by provider",
    description: "The share of each provider's calls that it refused for capacity.",
    width: 12,
    unit: "ratio",
    sql: linesBy({
      time: STEP_TIME,
      by: "provider",
      value: share(CAPACITY_ERROR),
      rows: steps("model", ["provider", "error_class"]),
    }),
    link: { ...labelled("capacity_error"), columns: { provider: "series" } },
  },
  {
    id: "models",
    title: "Providers and models",
    description: "By the model that was asked for, since a failed call has no other. Most errors first.",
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
        headroom: ["Least headroom", "ratio", lesser("min(requests_headroom)", "min(tokens_headroom)"), LOW],
      },
      `${steps("model", ["provider", ...MODEL_COLUMNS, "gateway", "error_class", ...HEADROOM_COLUMNS])}
GROUP BY provider, requested, gateway
ORDER BY calls * error_rate DESC, calls DESC, provider, requested`,
    ),
    empty: "No model calls in this range.",
    link: { to: "runs", columns: { provider: "provider", model: "requested" } },
  },
  {
    id: "headroom",
    kind: "time",
    draw: "lines",
    title: "Headroom",
    description: "The median share left of the tighter rate limit, requests or tokens, where replies report it.",
    width: 12,
    unit: "ratio",
    thresholds: LOW,
    sql: linesBy({
      time: STEP_TIME,
      by: REQUESTED_MODEL,
      value: percentile(50, `assumeNotNull(${HEADROOM})`),
      rows: steps("model", [...MODEL_COLUMNS, ...HEADROOM_COLUMNS], `${HEADROOM} IS NOT NULL`),
    }),
    link: { to: "runs", columns: { model: "series" } },
  },
  {
    id: "retry-time-by-agent",
    kind: "time",
    draw: "bars",
    title: "Time lost to retries",
    description: "Failed model calls that were tried again, with the waits between them, by agent.",
    width: 12,
    unit: "ms",
    sql: stacksBy({ time: "ended_at", by: "agent", value: total("retry_ms"), rows: `${runs()} AND retry_ms > 0` }),
    link: { ...labelled("capacity_error", "model_error"), columns: { agent: "series" } },
  },
];

const ROUTING: Panel[] = [
  {
    id: "routes",
    kind: "time",
    draw: "bars",
    title: "Routes by result",
    description: "Choices among models, as the SDK or a gateway reports them.",
    width: 10,
    unit: "count",
    sql: overTime(
      STEP_TIME,
      {
        "First choice": count("outcome = 'first_choice'"),
        Fallback: count("outcome = 'fallback'"),
        Exhausted: count("outcome = 'exhausted'"),
      },
      ROUTES,
    ),
    link: { to: "runs" },
  },
  {
    id: "chains",
    title: "Fallback chains",
    description: "How often each chain left its first choice, and how often that saved the run.",
    width: 14,
    ...table(
      {
        agent: ["Agent", "text"],
        chain: ["Chain", "text", "arrayStringConcat(JSONExtract(detail, 'candidates', 'Array(String)'), ' → ')"],
        uses: ["Uses", "count", count()],
        fallbacks: ["Fell back", "count", count("outcome = 'fallback'")],
        exhausted: ["Exhausted", "count", count("outcome = 'exhausted'")],
        saved: ["Saved", "ratio", SAVED],
      },
      `${steps("route", ["outcome", "detail"])}\nGROUP BY agent, chain\nORDER BY fallbacks + exhausted DESC, uses DESC, agent, chain`,
    ),
    empty: "No routes were reported in this range.",
    link: { to: "runs", columns: { agent: "agent" } },
  },
];

export const capacity: Dashboard = {
  id: "capacity",
  title: "Capacity and routing",
  description: "Rate limit, quota or overload, and for which provider and model?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Limits", panels: [...HEADLINE, ...LIMITS] },
    { title: "Routing", panels: ROUTING },
  ],
};
