import type { Alert } from "../definition.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { all } from "../sql/scope.ts";
import { type AlertScope, ago, DAY, HOUR } from "./scope.ts";

/** How many periods of `silence_minutes` before the last run must each have had traffic. A nightly batch has fewer. */
const BUSY_PERIODS = 4;

const LAG_MINUTES = 5;

export const LAGGING = "telemetry-lagging";

/** Returns one row if runs are being stored but none is recent. */
const lag = (scope: AlertScope): string => `SELECT dateDiff('millisecond', max(ended_at), ${TO}) AS value
${scope.activeRuns(6 * HOUR)}
HAVING ${all(
  `max(ended_at) < ${ago(LAG_MINUTES)}`,
  // A run that closes after the quiet period is late by design.
  `countIf(has_root AND analysed_at BETWEEN ${ago(scope.objectives.silence_minutes)} AND ${TO}
    AND analysed_at > addMinutes(ended_at, ${LAG_MINUTES})) >= ${scope.objectives.min_volume}`,
)}`;

function silence(scope: AlertScope): string {
  const { silence_minutes: period, min_volume: volume } = scope.objectives;
  const minutes = `SELECT intDiv(dateDiff('second', ended_at, ${TO}), 60) AS minutes_ago, count() AS stored,
  min(minutes_ago) OVER () AS silent_minutes
${scope.runs(DAY + BUSY_PERIODS * period)}
GROUP BY minutes_ago`;
  const periods = `SELECT silent_minutes, intDiv(minutes_ago - silent_minutes, ${period}) AS period
FROM ${subquery(minutes)}
WHERE silent_minutes >= ${period} AND period < ${BUSY_PERIODS}
GROUP BY ALL
HAVING sum(stored) >= ${volume}`;
  return `SELECT silent_minutes * 60000 AS value
FROM ${subquery(periods)}
GROUP BY silent_minutes
HAVING count() = ${BUSY_PERIODS}`;
}

export const telemetryAlerts = (scope: AlertScope): Alert[] => [
  {
    id: "telemetry-silent",
    title: "Telemetry has gone silent",
    description:
      "Runs were arriving steadily and have stopped. Either the agents are down, or their spans are not being stored.",
    severity: "page",
    advice:
      "Check that the agents are running. Then check the collector's /readyz and whether it is rejecting requests.",
    measure: "Silent for",
    unit: "ms",
    minutes: 6 * HOUR,
    dashboard: "pipeline",
    sql: silence(scope),
  },
  {
    id: LAGGING,
    title: "Telemetry is lagging",
    description:
      "Runs are being stored, but all of them arrive late. The other alerts are suppressed until the pipeline catches up.",
    severity: "page",
    advice: "Check the collector's spool and ClickHouse's load, then the senders' queues and clocks.",
    measure: "Newest run's age",
    unit: "ms",
    minutes: 6 * HOUR,
    dashboard: "pipeline",
    sql: lag(scope),
  },
];
