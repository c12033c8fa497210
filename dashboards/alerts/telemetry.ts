import type { Alert } from "../definition.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { DAY, HOUR, type Watch } from "./scope.ts";

/** Spells of `silence_minutes` before the last run that must each have been busy. A nightly batch has fewer. */
const BUSY_SPELLS = 4;

function silence(watch: Watch): string {
  const { silence_minutes: spell, min_volume: volume } = watch.objectives;
  const minutes = `SELECT intDiv(dateDiff('second', ended_at, ${TO}), 60) AS minutes_ago, count() AS stored,
  min(minutes_ago) OVER () AS silent_minutes
${watch.runs(DAY + BUSY_SPELLS * spell)}
GROUP BY minutes_ago`;
  const spells = `SELECT silent_minutes, intDiv(minutes_ago - silent_minutes, ${spell}) AS spell
FROM ${subquery(minutes)}
WHERE silent_minutes >= ${spell} AND spell < ${BUSY_SPELLS}
GROUP BY ALL
HAVING sum(stored) >= ${volume}`;
  return `SELECT silent_minutes * 60000 AS value
FROM ${subquery(spells)}
GROUP BY silent_minutes
HAVING count() = ${BUSY_SPELLS}`;
}

export const telemetryAlerts = (watch: Watch): Alert[] => [
  {
    id: "telemetry-silent",
    title: "Telemetry has gone silent",
    description: "Steady traffic has stopped dead: the agents are down, or their spans are not being stored.",
    severity: "page",
    advice: "Check that the agents are running, then the collector's /readyz and its refused requests.",
    measure: "Silent for",
    unit: "ms",
    minutes: 6 * HOUR,
    dashboard: "pipeline",
    sql: silence(watch),
  },
  {
    id: "telemetry-lagging",
    title: "Telemetry is lagging",
    description: "Runs are being stored, but all of them late. The other alerts are held back until it catches up.",
    severity: "ticket",
    advice: "Check the collector's spool and ClickHouse's load, then the senders' queues and clocks.",
    measure: "Newest run's age",
    unit: "ms",
    minutes: 6 * HOUR,
    dashboard: "pipeline",
    sql: watch.lag(),
  },
];
