import { HEADROOM, REQUESTED_MODEL } from "../../src/sql/expressions.ts";
import type { Alert, RunsLink } from "../definition.ts";
import { count, HEADROOM_COLUMNS, percentile, share } from "../sql/aggregates.ts";
import { MODEL_COLUMNS, STEP_TIME } from "../sql/scope.ts";
import { type AlertScope, firingGroups, within } from "./scope.ts";

const MINUTES = 15;
const BY_MODEL = ["environment", "provider", `${REQUESTED_MODEL} AS requested_model`];
const LINK: RunsLink = {
  to: "runs",
  columns: { environment: "environment", provider: "provider", model: "requested_model" },
};

const LAST_5_MINUTES = within(5, STEP_TIME);
const THROTTLED = "error_class IN ('rate_limit', 'overloaded')";
const QUOTA = "error_class = 'quota_exhausted'";

/** A run that recovered from the capacity error and then failed for another reason does not count. */
const LOST = `${THROTTLED} AND run_failed AND run_first_cause = 'capacity_error'`;
const RUNS_LOST = `uniqExactIf(run_id, ${LOST})`;
const MIN_RUNS_LOST = 5;
/** An overload of a few seconds is over before anyone could act on it, so it pages only if it cost many runs. */
const LASTING = `(dateDiff('second', minIf(started_at, ${LOST}), maxIf(started_at, ${LOST})) >= 60 OR ${RUNS_LOST} >= 50)`;

export function capacityAlerts(scope: AlertScope): Alert[] {
  const base = { minutes: MINUTES, dashboard: "capacity" };
  const calls = scope.calls(MINUTES, ["provider", ...MODEL_COLUMNS, "error_class"]);
  const volume = scope.objectives.min_volume;
  const throttledSql = (minShare: number, impact: string): string =>
    firingGroups(
      BY_MODEL,
      share(THROTTLED),
      calls,
      `count() >= ${volume}`,
      `value >= ${minShare}`,
      `${share(THROTTLED, LAST_5_MINUTES)} >= ${minShare}`,
      impact,
    );
  const throttled = { ...base, measure: "Calls rate-limited or overloaded", unit: "ratio" } as const;
  const link = { ...LINK, where: { error_class: ["rate_limit", "overloaded"] } };
  return [
    {
      id: "capacity-errors",
      title: "Rate limits or overloads are failing runs",
      description:
        "At least 10% of a model's calls are hitting a rate limit or an overload, and runs are failing as a result.",
      severity: "page",
      advice:
        "If the provider is overloaded, route to another one. If you are rate-limited, reduce concurrency or raise the limit.",
      ...throttled,
      link,
      sql: throttledSql(0.1, `${RUNS_LOST} >= ${MIN_RUNS_LOST} AND ${LASTING}`),
    },
    {
      id: "capacity-absorbed",
      title: "Retries are hiding rate limits or overloads",
      description:
        "At least 25% of a model's calls are hitting a rate limit or an overload, but retries or fallbacks are saving the runs.",
      severity: "ticket",
      advice: "Check how much time the retries add, and whether the fallback has enough capacity for the load.",
      ...throttled,
      link,
      sql: throttledSql(0.25, `${RUNS_LOST} < ${MIN_RUNS_LOST}`),
    },
    {
      id: "quota-exhausted",
      title: "A quota is spent",
      description:
        "At least half of a model's calls are failing because a quota or budget is exhausted. Retrying will not help.",
      severity: "page",
      advice: "Add credit or raise the budget, or route to another account.",
      ...base,
      measure: "Calls over quota",
      unit: "count",
      link: { ...LINK, where: { error_class: ["quota_exhausted"] } },
      sql: firingGroups(
        BY_MODEL,
        count(QUOTA),
        calls,
        `uniqExactIf(run_id, ${QUOTA}) >= 3`,
        `${share(QUOTA, LAST_5_MINUTES)} >= 0.5`,
      ),
    },
    {
      id: "low-headroom",
      title: "A rate limit is near",
      description: "On most of a model's calls, less than 10% of its rate limit was left.",
      severity: "ticket",
      advice: "Ask for a higher limit, or spread the load before calls are rate-limited.",
      ...base,
      measure: "Median headroom",
      unit: "ratio",
      link: LINK,
      sql: firingGroups(
        BY_MODEL,
        percentile(50, HEADROOM),
        `${scope.calls(MINUTES, ["provider", ...MODEL_COLUMNS, ...HEADROOM_COLUMNS])} AND ${HEADROOM} IS NOT NULL`,
        `count() >= ${volume}`,
        `${share(`${HEADROOM} < 0.1`)} > 0.5`,
      ),
    },
  ];
}
