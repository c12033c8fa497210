/**
 * Multiwindow burn-rate alerts. The long window shows that the burn is significant, and the short one that it
 * continues.
 */
import type { Alert } from "../definition.ts";
import { FAILED } from "../links.ts";
import { share } from "../sql/aggregates.ts";
import { burnRate, latencyObjective, type Objective, successObjective } from "../sql/objectives.ts";
import { subquery } from "../sql/queries.ts";
import { type AlertScope, DAY, HOUR, within } from "./scope.ts";

/** The lengths of both windows in minutes, and the burn rate that both must reach. */
type Window = [long: number, short: number, rate: number];

/** Agents often have such loose objectives that a total outage would take half an hour to trip the one-hour window. */
const OUTAGE: Window = [10, 2, Number.POSITIVE_INFINITY];
const FAST: Window[] = [OUTAGE, [HOUR, 5, 14.4], [6 * HOUR, 30, 6]];
const SLOW: Window[] = [
  [DAY, 2 * HOUR, 3],
  [3 * DAY, 6 * HOUR, 1],
];

const MIN_MISSES = 5;

function burnRateRule(scope: AlertScope, objective: Objective, windows: Window[]): Pick<Alert, "sql" | "minutes"> {
  const minutes = Math.max(...windows.map(([long]) => long));
  const allowance = `any(${objective.allowance})`;

  const rateIfBurning = ([long, short, rate]: Window): string => {
    // A loose objective can put the burn rate out of reach, so the limit is at most halfway from the allowed share to
    // 100%.
    const halfway = `(1 + ${allowance}) / 2`;
    const limit = Number.isFinite(rate) ? `least(${rate} * ${allowance}, ${halfway})` : halfway;
    const stored = `countIf(${within(long)})`;
    const expected = `${stored} * ${allowance}`;
    return `if(${stored} >= ${scope.objectives.min_volume}
      AND countIf(missed AND ${within(long)}) >= greatest(${MIN_MISSES}, ${expected} + 3 * sqrt(${expected}))
      AND ${share("missed", within(long))} >= ${limit}
      AND ${share("missed", within(short))} >= ${limit},
      ifNull(${burnRate({ ...objective, covered: within(long), missed: "missed" })}, 0), 0)`;
  };
  const rates = `WITH ${objective.missed} AS missed
SELECT environment, agent,
  greatest(\n    ${windows.map(rateIfBurning).join(",\n    ")}) AS value
${scope.runs(minutes)} AND ${objective.covered}
GROUP BY environment, agent`;
  return { minutes, sql: `SELECT *\nFROM ${subquery(rates)}\nWHERE value > 0\nORDER BY value DESC\nLIMIT 50` };
}

export function burnRateAlerts(scope: AlertScope): Alert[] {
  const success = successObjective(scope.objectives);
  const latency = latencyObjective(scope.objectives);
  const rate = { measure: "Burn rate", unit: "times" } as const;
  const failing = {
    ...rate,
    dashboard: "overview",
    link: { ...FAILED, columns: { environment: "environment", agent: "agent" } },
  };
  const slow = { ...rate, dashboard: "models", link: { to: "runs", columns: failing.link.columns } } as const;
  return [
    {
      id: "success-burn-fast",
      title: "Runs are failing",
      description: "An agent is spending its error budget many times faster than its objective allows.",
      severity: "page",
      advice:
        "Check who is blamed for the failures. Then switch to another provider, fix the tool or roll back the release.",
      ...failing,
      ...burnRateRule(scope, success, FAST),
    },
    {
      id: "success-burn-slow",
      title: "The error budget is draining",
      description: "An agent has failed more often than its objective allows for a day or more.",
      severity: "ticket",
      advice: "Fix the most common first cause, and compare the failure rates of the releases.",
      ...failing,
      dashboard: "failures",
      ...burnRateRule(scope, success, SLOW),
    },
    {
      id: "latency-burn-fast",
      title: "Runs are slow",
      description:
        "An agent is spending its latency budget many times faster than its objective allows. Waiting for a person does not count.",
      severity: "page",
      advice: "Open a slow run. Its waterfall shows whether the time went to a model, a tool, retries or a loop.",
      ...slow,
      ...burnRateRule(scope, latency, FAST),
    },
    {
      id: "latency-burn-slow",
      title: "The latency budget is draining",
      description: "For a day or more, an agent has had more slow runs than its objective allows.",
      severity: "ticket",
      advice:
        "Compare the durations of model and tool calls, and the lengths of runs, with those of the previous week.",
      ...slow,
      ...burnRateRule(scope, latency, SLOW),
    },
  ];
}
