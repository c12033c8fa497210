/**
 * Multiwindow burn-rate alerts. The long window shows that the burn is significant, and the short one that it
 * continues.
 */
import type { Alert } from "../definition.ts";
import { FAILED } from "../links.ts";
import { share } from "../sql/aggregates.ts";
import { burnRate, latencyObjective, type Objective, successObjective } from "../sql/objectives.ts";
import { subquery } from "../sql/queries.ts";
import { type AlertScope, CALLER, DAY, HOUR, REUSE, within } from "./scope.ts";

interface Window {
  /** The lengths of both windows in minutes. */
  long: number;
  short: number;
  /** The burn rate that both must reach. */
  rate?: number;
  /** The limit is at most this far from the allowed share to 100%, because a loose objective puts a rate out of reach. */
  cap?: number;
}

/** Agents often have such loose objectives that a total outage would take half an hour to trip the one-hour window. */
const FAST: Window[] = [
  { long: 10, short: 2 },
  { long: HOUR, short: 5, rate: 14.4 },
  { long: 6 * HOUR, short: 30, rate: 6 },
];
/** This is for failures only, because the last runs of any batch are its slow ones. */
const HARD_OUTAGE: Window = { long: 2, short: 2, cap: 0.8 };
const SLOW: Window[] = [
  { long: DAY, short: 2 * HOUR, rate: 3 },
  { long: 3 * DAY, short: 6 * HOUR, rate: 1 },
];

const MIN_MISSES = 5;
const MIN_CALLERS = 5;
/** This many misses are more than a person's retries, whoever had them. */
const MANY_MISSES = 50;
/** Where callers cannot be told apart, misses that spend the error budget of this many runs are enough. */
const BUDGET_RUNS = 5000;

/** Whether the misses in a window are more than a few people's retries. */
function widespread(scope: AlertScope, minutes: number, limit: string, allowance: string): string {
  const missed = `missed AND ${within(minutes)}`;
  const affected = `uniqIf(caller, caller != '' AND ${missed})`;
  const usual = Math.ceil(0.75 * scope.objectives.min_volume);
  const withoutCallers = `greatest(${MIN_MISSES}, least(${usual}, round(${BUDGET_RUNS} * ${allowance})))`;
  // An agent that one service account calls has too few callers to tell anything from them.
  return `(${affected} >= greatest(${MIN_CALLERS}, ${limit} * uniqIf(caller, caller != '' AND ${within(minutes)}))
        OR countIf(caller = '' AND ${missed}) >= ${withoutCallers}
        OR countIf(${missed}) >= if(uniq(caller) < ${MIN_CALLERS}, ${withoutCallers}, ${Math.max(MANY_MISSES, usual)}))`;
}

function burnRateRule(
  scope: AlertScope,
  objective: Objective,
  severity: Alert["severity"],
  windows: Window[],
): Pick<Alert, "severity" | "sql" | "minutes" | "reuseIntervals"> {
  const minutes = Math.max(...windows.map(({ long }) => long));
  const allowance = `any(${objective.allowance})`;

  const rateIfBurning = (window: Window): string => {
    const { long, short, rate, cap = 0.5 } = window;
    const highest = `(${allowance} + ${cap} * (1 - ${allowance}))`;
    const limit = rate ? `least(${rate} * ${allowance}, ${highest})` : highest;
    const expected = `countIf(${within(long)}) * ${allowance}`;
    // Two minutes hold few runs, so the misses must be so many that as many in a row have a chance of one in a million.
    const [volumeMinutes, significant] =
      window === HARD_OUTAGE ? [HOUR, `log(1e-6) / log(${allowance})`] : [long, `${expected} + 3 * sqrt(${expected})`];
    const conditions = [
      `countIf(${within(volumeMinutes)}) >= ${scope.objectives.min_volume}`,
      `countIf(missed AND ${within(long)}) >= greatest(${MIN_MISSES}, ${significant})`,
      ...[...new Set([long, short])].map((each) => `${share("missed", within(each))} >= ${limit}`),
      ...(severity === "page" ? [widespread(scope, long, limit, allowance)] : []),
    ];
    return `if(${conditions.join("\n      AND ")},
      ifNull(${burnRate({ ...objective, covered: within(long), missed: "missed" })}, 0), 0)`;
  };
  const rates = `WITH ${objective.missed} AS missed${severity === "page" ? `, ${CALLER} AS caller` : ""}
SELECT environment, agent,
  greatest(\n    ${windows.map(rateIfBurning).join(",\n    ")}) AS value
${scope.runs(minutes)} AND ${objective.covered}
GROUP BY environment, agent`;
  const reuseIntervals = severity === "ticket" ? REUSE.days : undefined;
  return {
    severity,
    minutes,
    reuseIntervals,
    sql: `SELECT *\nFROM ${subquery(rates)}\nWHERE value > 0\nORDER BY value DESC\nLIMIT 50`,
  };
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
      advice:
        "Check who is blamed for the failures. Then switch to another provider, fix the tool or roll back the release.",
      ...failing,
      ...burnRateRule(scope, success, "page", [HARD_OUTAGE, ...FAST]),
    },
    {
      id: "success-burn-slow",
      title: "The error budget is draining",
      description: "An agent has failed more often than its objective allows for a day or more.",
      advice: "Fix the most common first cause, and compare the failure rates of the releases.",
      ...failing,
      dashboard: "failures",
      ...burnRateRule(scope, success, "ticket", SLOW),
    },
    {
      id: "latency-burn-fast",
      title: "Runs are slow",
      description:
        "An agent is spending its latency budget many times faster than its objective allows. Waiting for a person does not count.",
      advice: "Open a slow run. Its waterfall shows whether the time went to a model, a tool, retries or a loop.",
      ...slow,
      ...burnRateRule(scope, latency, "page", FAST),
    },
    {
      id: "latency-burn-slow",
      title: "The latency budget is draining",
      description: "For a day or more, an agent has had more slow runs than its objective allows.",
      advice:
        "Compare the durations of model and tool calls, and the lengths of runs, with those of the previous week.",
      ...slow,
      ...burnRateRule(scope, latency, "ticket", SLOW),
    },
  ];
}
