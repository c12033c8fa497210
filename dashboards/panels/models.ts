import { BILLABLE, DECIDED, FRESH_INPUT, REQUESTED_MODELS } from "../../src/sql/expressions.ts";
import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { byStep, endedRuns, HAS_COST, HAS_FAILED, runsWithStep } from "../links.ts";
import {
  ANSWERED,
  atLeast,
  CACHE_HITS,
  CHECKED,
  COMPLETE,
  COST_PER_UNFAILED_RUN,
  count,
  FAILURE_RATE,
  mean,
  percentileOf,
  percentilesOf,
  share,
  total,
  UNPRICED_CALLS,
  UNPRICED_PER_RUN,
  UNPRICED_PER_UNFAILED_RUN,
  unpricedAmong,
} from "../sql/aggregates.ts";
import { costValue, lineSeries, overTime, singleValue, stackedSeries, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { steps, usage } from "../sql/scope.ts";

const BILLABLE_CALLS = steps(
  "model",
  [
    "provider",
    "model",
    "error_class",
    "input_tokens",
    "cached_input_tokens",
    "output_tokens",
    "cost_usd",
    "cost_is_partial",
  ],
  BILLABLE,
);
const UNPRICED = count("(cost_usd IS NULL OR cost_is_partial)");
/** Open runs are left out, because their cost is still growing. */
const COST_PER_RUN = mean("cost_usd", DECIDED);

const DECIDED_WITH_COST = endedRuns({ with: ["decided=true", "cost_usd>=0"] });
const ANSWERED_TERMS = ["outcome!=error", "outcome!=cancelled"];
const BY_PROVIDER_AND_MODEL = { with_step: { "provider=": "provider", "model=": "model" } };

const STATS: Panel[] = [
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
  {
    id: "cost-per-run",
    kind: "stat",
    title: "Cost per run",
    description: "The mean cost of the runs that failed or ended normally. Runs with an unknown cost are left out.",
    width: 4,
    unit: "usd",
    sql: costValue(usage(), COST_PER_RUN, UNPRICED_PER_RUN),
    link: DECIDED_WITH_COST,
  },
  {
    id: "cost-per-success",
    kind: "stat",
    title: "Per non-failed run",
    description: "The cost of the runs that failed or ended normally, divided by the number of them that did not fail.",
    width: 4,
    unit: "usd",
    sql: costValue(usage(), COST_PER_UNFAILED_RUN, UNPRICED_PER_UNFAILED_RUN),
    link: DECIDED_WITH_COST,
  },
  {
    id: "wasted",
    kind: "stat",
    title: "Spent on failures",
    description: "The total cost of the runs that failed. Calls with an unknown price are left out.",
    width: 4,
    unit: "usd",
    sql: costValue(
      usage(),
      `if(countIf(failed) = 0 AND count() > 0, 0, ${total("cost_usd", "failed")})`,
      unpricedAmong("failed"),
    ),
    link: endedRuns({ ...HAS_FAILED, ...HAS_COST }),
  },
  {
    id: "cache-hits",
    kind: "stat",
    title: "Cache hits",
    description:
      "The share of input tokens that were read from the provider's cache, in the runs that report cache use.",
    width: 4,
    unit: "ratio",
    sql: singleValue(CACHE_HITS, usage()),
    link: endedRuns({ with: ["input_tokens>0", "cached_input_tokens>0"] }),
  },
  {
    id: "unpriced-calls",
    kind: "stat",
    title: "Unpriced calls",
    description:
      "These calls lack token counts or a price for some part, so the costs on this dashboard are lower bounds.",
    width: 4,
    unit: "count",
    thresholds: { worse: "above", warning: 1 },
    sql: singleValue(UNPRICED_CALLS, usage()),
  },
];

const SPEND: Panel[] = [
  {
    id: "cost-by-model",
    kind: "time",
    draw: "bars",
    title: "Cost by model",
    description: "The known cost is grouped by the model that answered, and counted when each call ended.",
    width: 12,
    unit: "usd",
    sql: stackedSeries({
      time: AT,
      by: "model",
      value: total("cost_usd"),
      unpriced: UNPRICED,
      rows: steps(
        "model",
        ["model", "error_class", "input_tokens", "output_tokens", "cost_usd", "cost_is_partial"],
        BILLABLE,
      ),
    }),
    link: runsWithStep("model", ["billable=true", "cost_usd>=0"], byStep("model")),
  },
  {
    id: "tokens",
    kind: "time",
    draw: "bars",
    title: "Tokens",
    description: "Tokens are counted when their run ended. Fresh input is the input that was not read from the cache.",
    width: 12,
    unit: "count",
    sql: overTime(
      AT,
      {
        "Fresh input": total(FRESH_INPUT),
        "Cached input": total("cached_input_tokens"),
        Output: total("output_tokens"),
      },
      usage(),
    ),
    link: endedRuns(
      {},
      {
        figures: {
          "Fresh input": { with: ["fresh_input_tokens>0"] },
          "Cached input": { with: ["cached_input_tokens>0"] },
          Output: { with: ["output_tokens>0"] },
        },
      },
    ),
  },
  {
    id: "usage",
    title: "Usage by model",
    description:
      "Failed calls count only with tokens or a cost. If a model has tokens but no cost, add it under prices in the config.",
    width: 24,
    ...table(
      {
        provider: ["Provider", "text"],
        model: ["Model", "text"],
        calls: ["Calls", "count", count()],
        input: ["Input tokens", "count", total("input_tokens")],
        output: ["Output tokens", "count", total("output_tokens")],
        cache_hits: ["Cache hits", "ratio", CACHE_HITS],
        cost: ["Cost", "usd", total("cost_usd")],
        unpriced: ["Unpriced calls", "count", UNPRICED, { worse: "above", warning: 1 }],
        at_least: ["", "text", atLeast(UNPRICED)],
      },
      `${BILLABLE_CALLS}\nGROUP BY provider, model\nORDER BY unpriced DESC, cost DESC, provider, model`,
    ),
    empty: "No answered model calls in this range.",
    link: runsWithStep("model", ["billable=true"], { terms: BY_PROVIDER_AND_MODEL, figures: { calls: {} } }),
  },
];

const p95ByModel = (value: "duration_ms" | "time_to_first_token_ms"): string =>
  lineSeries({
    time: AT,
    by: "model",
    value: percentileOf(95, value),
    rows: steps("model", ["model", "outcome", value], ANSWERED, `${value} IS NOT NULL`),
  });

const CALL_MS = percentilesOf([50, 95, 99], "duration_ms");
const FIRST_TOKEN_MS = percentilesOf([50, 95], "time_to_first_token_ms");

const SPEED: Panel[] = [
  {
    id: "latency",
    kind: "time",
    draw: "lines",
    title: "Call duration, p95",
    description:
      "The time from the request to the last token, for the busiest models. Failed and cancelled calls are left out.",
    width: 12,
    unit: "ms",
    sql: p95ByModel("duration_ms"),
    link: runsWithStep("model", [...ANSWERED_TERMS, "duration_ms>=0"], byStep("model")),
  },
  {
    id: "first-token",
    kind: "time",
    draw: "lines",
    title: "Time to first token, p95",
    description:
      "Only streamed calls are included, and only if their instrumentation reports the time to the first token.",
    width: 12,
    unit: "ms",
    sql: p95ByModel("time_to_first_token_ms"),
    link: runsWithStep("model", [...ANSWERED_TERMS, "time_to_first_token_ms>=0"], byStep("model")),
  },
  {
    id: "speed",
    title: "Speed by model",
    description: "Failed and cancelled calls are left out, because they end early and would make a model look faster.",
    width: 24,
    ...table(
      {
        provider: ["Provider", "text"],
        model: ["Model", "text"],
        calls: ["Calls", "count", count()],
        p50_ms: ["Call, p50", "ms", CALL_MS[50]],
        p95_ms: ["Call, p95", "ms", CALL_MS[95]],
        p99_ms: ["Call, p99", "ms", CALL_MS[99]],
        first_p50_ms: ["First token, p50", "ms", FIRST_TOKEN_MS[50]],
        first_p95_ms: ["First token, p95", "ms", FIRST_TOKEN_MS[95]],
      },
      `${steps("model", ["provider", "model", "outcome", "duration_ms", "time_to_first_token_ms"], ANSWERED)}\nGROUP BY provider, model\nORDER BY calls DESC, provider, model`,
    ),
    empty: "No answered model calls in this range.",
    link: runsWithStep("model", ANSWERED_TERMS, { terms: BY_PROVIDER_AND_MODEL, figures: { calls: {} } }),
  },
];

const COMPARISON: Panel = {
  id: "side-by-side",
  title: "Models on the same agent",
  description:
    "Runs are grouped by the models that they requested. This is not a random series, so their tasks may differ.",
  width: 24,
  ...table(
    {
      agent: ["Agent", "text"],
      asked: ["Models", "text", REQUESTED_MODELS],
      runs: ["Runs", "count", count()],
      failure_rate: ["Failure rate", "ratio", FAILURE_RATE],
      pass_rate: ["Checks passed", "ratio", share("verdict = 'pass'", CHECKED)],
      p95_ms: ["Run duration, p95", "ms", percentileOf(95, "working_ms", COMPLETE)],
      per_run: ["Cost per run", "usd", COST_PER_RUN],
      per_success: ["Per non-failed run", "usd", COST_PER_UNFAILED_RUN],
      at_least: ["", "text", atLeast(UNPRICED_PER_UNFAILED_RUN)],
      // No link reads this, but the API's clients may.
      first_model: ["", "text", "request_models[1]"],
    },
    `${usage()} AND notEmpty(request_models)\nGROUP BY agent, request_models\nORDER BY agent, runs DESC, asked`,
  ),
  empty: "No runs with model calls in this range.",
  link: endedRuns(
    {},
    {
      columns: { agent: "agent" },
      terms: { with: { "request_models=": "asked" } },
      figures: { runs: {}, failure_rate: HAS_FAILED },
    },
  ),
};

export const models: Dashboard = {
  id: "models",
  title: "Models and cost",
  description: "What do the models cost, how fast are they, and which one works best for each agent?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Cost", panels: [...STATS, ...SPEND] },
    { title: "Speed", panels: SPEED },
    { title: "Model comparison", panels: [COMPARISON] },
  ],
};
