/** A long window shows that a burn matters, and a short one that it is still going on. */
import type { Alert } from "../definition.ts";
import { FAILED } from "../links.ts";
import { share } from "../sql/aggregates.ts";
import { burnRate, latencyObjective, type Objective, successObjective } from "../sql/objectives.ts";
import { subquery } from "../sql/queries.ts";
import { DAY, HOUR, type Watch, within } from "./scope.ts";

/** Minutes, and the burn rate that both windows must reach. */
type Window = [long: number, short: number, rate: number];

/** An agent's objective is often so loose that a total outage would take half an hour to fill the hour's window. */
const OUTAGE: Window = [10, 2, Number.POSITIVE_INFINITY];
const FAST: Window[] = [OUTAGE, [HOUR, 5, 14.4], [6 * HOUR, 30, 6]];
const SLOW: Window[] = [
  [DAY, 2 * HOUR, 3],
  [3 * DAY, 6 * HOUR, 1],
];

const LEAST_MISSES = 5;

function burning(watch: Watch, objective: Objective, windows: Window[]): Pick<Alert, "sql" | "minutes"> {
  const minutes = Math.max(...windows.map(([long]) => long));
  const allowance = `any(${objective.allowance})`;

  const rateIfBurning = ([long, short, rate]: Window): string => {
    // No rate may ask for more than is possible: halfway from the allowance to all runs always counts.
    const halfway = `(1 + ${allowance}) / 2`;
    const limit = Number.isFinite(rate) ? `least(${rate} * ${allowance}, ${halfway})` : halfway;
    const stored = `countIf(${within(long)})`;
    const expected = `${stored} * ${allowance}`;
    return `if(${stored} >= ${watch.objectives.min_volume}
      AND countIf(missed AND ${within(long)}) >= greatest(${LEAST_MISSES}, ${expected} + 3 * sqrt(${expected}))
      AND ${share("missed", within(long))} >= ${limit}
      AND ${share("missed", within(short))} >= ${limit},
      ifNull(${burnRate({ ...objective, covered: within(long), missed: "missed" })}, 0), 0)`;
  };
  const rates = `WITH ${objective.missed} AS missed
SELECT environment, agent,
  greatest(\n    ${windows.map(rateIfBurning).join(",\n    ")}) AS value
${watch.runs(minutes)} AND ${objective.covered}
GROUP BY environment, agent`;
  return { minutes, sql: `SELECT *\nFROM ${subquery(rates)}\nWHERE value > 0\nORDER BY value DESC\nLIMIT 50` };
}

export function burnRateAlerts(watch: Watch): Alert[] {
  const success = successObjective(watch.objectives);
  const latency = latencyObjective(watch.objectives);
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
      advice: "See who is blamed: fall back from a provider, fix a tool, or roll back a release.",
      ...failing,
      ...burning(watch, success, FAST),
    },
    {
      id: "success-burn-slow",
      title: "The error budget is draining",
      description: "An agent has failed more often than its objective allows for a day or more.",
      severity: "ticket",
      advice: "Fix the commonest first cause, and compare the releases.",
      ...failing,
      dashboard: "failures",
      ...burning(watch, success, SLOW),
    },
    {
      id: "latency-burn-fast",
      title: "Runs are slow",
      description: "Many times more of an agent's runs are slow than its objective allows, waits for a person aside.",
      severity: "page",
      advice: "Open a slow run: the waterfall shows whether a model, a tool, retries or a loop took the time.",
      ...slow,
      ...burning(watch, latency, FAST),
    },
    {
      id: "latency-burn-slow",
      title: "The latency budget is draining",
      description: "More of an agent's runs have been slow than its objective allows for a day or more.",
      severity: "ticket",
      advice: "Compare call times, tool times and run lengths with those of the week before.",
      ...slow,
      ...burning(watch, latency, SLOW),
    },
  ];
}
