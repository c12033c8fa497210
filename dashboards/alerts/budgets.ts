/** Spending against the daily and monthly budgets of the objectives. A period's budgets share one pass over the runs. */
import type { Alert } from "../definition.ts";
import type { Budget } from "../settings.ts";
import { literal } from "../sql/objectives.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { type AlertScope, ago, DAY, REUSE } from "./scope.ts";

const PERIODS = {
  // The rest of a day is taken to cost what it did yesterday, which follows the daily rhythm.
  daily: { start: "toStartOfDay", historyMinutes: DAY, forecastFrom: 0.5 },
  monthly: { start: "toStartOfMonth", historyMinutes: 7 * DAY, forecastFrom: 0.25 },
};
type Period = keyof typeof PERIODS;

interface Limit extends Budget {
  period: Period;
  usd: number;
}

const limitsOf = (budgets: Budget[]): Limit[] =>
  budgets.flatMap((budget) =>
    (["daily", "monthly"] as const).flatMap((period) => {
      const usd = budget[`${period}_usd`];
      return usd === undefined ? [] : { ...budget, period, usd };
    }),
  );

const attributeOf = ({ each }: Budget): string | undefined => (each === "agent" ? undefined : each);

/** What the period has cost and is on course to cost, by agent and by the values of `keys`. */
function spending(scope: AlertScope, period: Period, keys: string[], forecast: boolean): string {
  const { start: startOf, historyMinutes } = PERIODS[period];
  const from = `toDateTime(${startOf}(${scope.local(TO)}), '${scope.objectives.time_zone}')`;
  const start = forecast ? `least(${from}, ${ago(historyMinutes)})` : from;
  // The rollup holds no attributes.
  const [rows, endedAt] =
    keys.length > 0
      ? [scope.runsSince(start), "ended_at"]
      : [scope.rolledUpRuns(["agent", "cost_usd"], start, forecast ? [from, ago(historyMinutes)] : []), AT];
  const since = (time: string) => `sumIf(ifNull(cost_usd, 0) * sample_weight, ${endedAt} >= ${time})`;
  const recent = since(ago(historyMinutes));
  const monthLeft = `dateDiff('minute', ${TO}, addMonths(${from}, 1))`;
  const expected = period === "daily" ? recent : `spent + ${recent} * ${monthLeft} / ${historyMinutes}`;
  const columns = [
    "agent AS run_agent",
    ...keys.map((key, i) => `attributes[${literal(key)}] AS value_${i}`),
    `${since(from)} AS spent`,
    `${forecast ? expected : "spent"} AS expected`,
  ];
  return `SELECT ${columns.join(",\n  ")}\n${rows}\nGROUP BY ALL`;
}

/** A tuple of whether a row of `spending` counts towards the limit, the alert's labels, and the limit in dollars. */
function entry(limit: Limit, keys: string[]): string {
  const { agent, each, period, usd } = limit;
  const key = attributeOf(limit);
  const value = key && `value_${keys.indexOf(key)}`;
  const counts = [agent === undefined ? "true" : `run_agent = ${literal(agent)}`, ...(key ? [`${value} != ''`] : [])];
  return `(${[
    `toBool(${counts.join(" AND ")})`,
    `'${period} ${usd} USD'`,
    agent !== undefined || each === "agent" ? "toString(run_agent)" : "''",
    key ? `concat(${literal(key)}, '=', ${value})` : "''",
    `toFloat64(${usd})`,
  ].join(", ")})`;
}

function overLimits(scope: AlertScope, period: Period, limits: Limit[], forecast: boolean): string {
  const keys = [...new Set(limits.flatMap((limit) => attributeOf(limit) ?? []))];
  const entries = limits.map((limit) => entry(limit, keys));
  // A rolled-up mean times its weight can fall just short of the sum, and so of a limit that was spent exactly.
  const shareOf = (amount: string) => `round(sum(${amount}), 9) / any(entry.5)`;
  const spent = shareOf("spent");
  // Two budgets of the config can give a run the same limit, which must not count it twice.
  return `SELECT entry.2 AS budget, entry.3 AS agent, entry.4 AS attribute, ${shareOf("expected")} AS value
FROM ${subquery(spending(scope, period, keys, forecast))}
ARRAY JOIN arrayDistinct(arrayFilter(each -> each.1, [\n  ${entries.join(",\n  ")}])) AS entry
GROUP BY budget, agent, attribute
HAVING value >= 1${forecast ? ` AND ${spent} < 1 AND ${spent} >= ${PERIODS[period].forecastFrom}` : ""}`;
}

function overBudget(scope: AlertScope, forecast: boolean): string {
  const all = limitsOf(scope.objectives.budgets);
  const queries = (["daily", "monthly"] as const).flatMap((period) => {
    const limits = all.filter((limit) => limit.period === period);
    return limits.length > 0 ? overLimits(scope, period, limits, forecast) : [];
  });
  if (queries.length === 0) return "SELECT 0 AS value WHERE false";
  return `SELECT *\nFROM ${subquery(queries.join("\nUNION ALL\n"))}\nORDER BY value DESC\nLIMIT 50`;
}

export function budgetAlerts(scope: AlertScope): Alert[] {
  const unset = scope.objectives.budgets.length === 0 ? " No budget is set, so this rule cannot fire." : "";
  const base = {
    severity: "ticket",
    unit: "ratio",
    minutes: DAY,
    reuseIntervals: REUSE.weeks,
    dashboard: "models",
    link: { to: "runs", columns: { agent: "agent", where: "attribute" } },
    hasOptionalLabels: true,
  } as const;
  return [
    {
      id: "budget-exceeded",
      title: "A budget is spent",
      description: `Spending has passed a daily or monthly budget.${unset}`,
      advice: "Open the most expensive runs, and then limit the traffic or raise the budget.",
      measure: "Share of the budget spent",
      ...base,
      sql: overBudget(scope, false),
    },
    {
      id: "budget-forecast",
      title: "A budget will not last",
      description: `At its recent rate, spending will pass a daily or monthly budget.${unset}`,
      advice: "Check whether there are more runs or more expensive ones, while there is still budget left.",
      measure: "Forecast share of the budget",
      ...base,
      sql: overBudget(scope, true),
    },
  ];
}
