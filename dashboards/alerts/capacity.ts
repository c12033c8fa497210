import type { Alert, RunsLink } from "../definition.ts";
import { count, HEADROOM, HEADROOM_COLUMNS, percentile, share } from "../sql/aggregates.ts";
import { MODEL_COLUMNS, REQUESTED_MODEL, STEP_TIME } from "../sql/scope.ts";
import { groups, type Watch, within } from "./scope.ts";

const MINUTES = 15;
const BY_MODEL = ["environment", "provider", `${REQUESTED_MODEL} AS requested_model`];
const LINK: RunsLink = {
  to: "runs",
  columns: { environment: "environment", provider: "provider", model: "requested_model" },
};

const JUST_NOW = within(5, STEP_TIME);
const BUSY = "error_class IN ('rate_limit', 'overloaded')";
const QUOTA = "error_class = 'quota_exhausted'";

/** A run that recovered from the refusal and failed later is not the provider's doing. */
const RUNS_LOST = `uniqExactIf(run_id, ${BUSY} AND run_failed AND run_first_cause = 'capacity_error')`;
const LEAST_RUNS_LOST = 5;

export function capacityAlerts(watch: Watch): Alert[] {
  const base = { minutes: MINUTES, dashboard: "capacity" };
  const calls = watch.calls(MINUTES, ["provider", ...MODEL_COLUMNS, "error_class"]);
  const volume = watch.objectives.min_volume;
  const refusing = (least: number, harm: string): string =>
    groups(
      BY_MODEL,
      share(BUSY),
      calls,
      `count() >= ${volume}`,
      `value >= ${least}`,
      `${share(BUSY, JUST_NOW)} >= ${least}`,
      harm,
    );
  const refused = { ...base, measure: "Calls refused", unit: "ratio" } as const;
  const link = { ...LINK, where: { error_class: ["rate_limit", "overloaded"] } };
  return [
    {
      id: "capacity-errors",
      title: "A provider's refusals are failing runs",
      description:
        "A model is refusing a tenth of its calls or more for a rate limit or an overload, and runs fail of it.",
      severity: "page",
      advice: "For an overload, route to another provider. For a rate limit, cut concurrency or raise the limit.",
      ...refused,
      link,
      sql: refusing(0.1, `${RUNS_LOST} >= ${LEAST_RUNS_LOST}`),
    },
    {
      id: "capacity-absorbed",
      title: "Retries are hiding a provider's refusals",
      description: "A model is refusing a quarter of its calls or more, and retries or fallbacks are saving the runs.",
      severity: "ticket",
      advice: "Check what the retries cost in time, and that the fallback has room for the load.",
      ...refused,
      link,
      sql: refusing(0.25, `${RUNS_LOST} < ${LEAST_RUNS_LOST}`),
    },
    {
      id: "quota-exhausted",
      title: "A quota is spent",
      description: "Half of a model's calls or more are refused for a spent quota or budget, which no retry can mend.",
      severity: "page",
      advice: "Add credit or raise the budget, or route to another account.",
      ...base,
      measure: "Calls refused",
      unit: "count",
      link: { ...LINK, where: { error_class: ["quota_exhausted"] } },
      sql: groups(
        BY_MODEL,
        count(QUOTA),
        calls,
        `uniqExactIf(run_id, ${QUOTA}) >= 3`,
        `${share(QUOTA, JUST_NOW)} >= 0.5`,
      ),
    },
    {
      id: "low-headroom",
      title: "A rate limit is near",
      description: "On most of a model's calls, less than a tenth of its rate limit was left.",
      severity: "ticket",
      advice: "Ask for a higher limit, or spread the load before calls are refused.",
      ...base,
      measure: "Median headroom",
      unit: "ratio",
      link: LINK,
      sql: groups(
        BY_MODEL,
        percentile(50, HEADROOM),
        `${watch.calls(MINUTES, ["provider", ...MODEL_COLUMNS, ...HEADROOM_COLUMNS])} AND ${HEADROOM} IS NOT NULL`,
        `count() >= ${volume}`,
        `${share(`${HEADROOM} < 0.1`)} > 0.5`,
      ),
    },
  ];
}
