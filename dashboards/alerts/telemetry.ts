import type { Alert } from "../definition.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { type AlertScope, ago, DAY, HOUR } from "./scope.ts";

/** How many periods of `silence_minutes` before the last run must each have had traffic. A nightly batch has fewer. */
const BUSY_PERIODS = 4;

const LAG_MINUTES = 5;
const BACKLOG_MINUTES = 3;

export const SILENT = "telemetry-silent";
export const LAGGING = "telemetry-lagging";

/** Returns one row if runs are being stored but none is recent. */
function lag(scope: AlertScope): string {
  const { silence_minutes: period, min_volume: volume } = scope.objectives;
  // A run that closes after the quiet period is late by design.
  const isStored = `has_root AND analysed_at BETWEEN ${ago(period)} AND ${TO}`;
  // A check or feedback may come hours after its run, and then sets `received_at`.
  const sentLate = `${isStored} AND received_at > addMinutes(ended_at, ${LAG_MINUTES})
    AND verdict = 'unchecked' AND rating IS NULL AND overridden IS NULL`;
  const analysedLate = `${isStored} AND analysed_at > addMinutes(received_at, ${LAG_MINUTES})`;
  // `runlight relabel` analyses runs late too, but is done with a quiet system's last hours in seconds.
  return `SELECT dateDiff('millisecond', max(ended_at), ${TO}) AS value
${scope.activeRuns(6 * HOUR)}
HAVING max(ended_at) < ${ago(LAG_MINUTES)}
  AND (countIf(${sentLate}) >= ${volume}
    OR countIf(${analysedLate}) >= ${volume}
      AND uniqExactIf(toStartOfMinute(analysed_at), ${analysedLate}) >= ${BACKLOG_MINUTES})`;
}

function silence(scope: AlertScope): string {
  const { silence_minutes: period, min_volume: volume } = scope.objectives;
  const minutes = `SELECT intDiv(dateDiff('second', ended_at, ${TO}), 60) AS minutes_ago, count() AS stored,
  min(minutes_ago) OVER () AS silent_minutes
${scope.runs(DAY + BUSY_PERIODS * period)}
GROUP BY minutes_ago`;
  // A few people's bursts leave gaps by chance, so thin traffic is steady only if most slices of each period have a run.
  const slices = Math.min(period, 15);
  const periods = `SELECT silent_minutes, intDiv(minutes_ago - silent_minutes, ${period}) AS period
FROM ${subquery(minutes)}
WHERE silent_minutes >= ${period} AND period < ${BUSY_PERIODS}
GROUP BY ALL
HAVING sum(stored) >= ${volume}
  AND (uniqExact(intDiv((minutes_ago - silent_minutes) * ${slices}, ${period})) >= ${0.8 * slices} OR sum(stored) >= ${5 * volume})`;
  return `SELECT silent_minutes * 60000 AS value
FROM ${subquery(periods)}
GROUP BY silent_minutes
HAVING count() = ${BUSY_PERIODS}`;
}

export const telemetryAlerts = (scope: AlertScope): Alert[] => [
  {
    id: SILENT,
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
