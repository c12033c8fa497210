/** Compares an agent's silence with the same time of day on each of the seven days before. */
import type { Alert } from "../definition.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { type AlertScope, ago, CALLER, DAY, HOUR } from "./scope.ts";
import { SILENT } from "./telemetry.ts";

/** Only the start of a silence is compared, so an agent that stopped as usual in the evening is not missed on a holiday. */
const COMPARED_HOURS = 2;
/** A job that runs in bursts has fewer minutes with traffic, and may start a little later than it did the day before. */
const MIN_BUSY_MINUTES = 10;

/** Runs without a caller may be one person's burst, so four of them count as one caller. */
const callers = (condition: string): string =>
  `uniqIf(caller, caller != '' AND ${condition}) + countIf(caller = '' AND ${condition}) / 4`;

function silence(scope: AlertScope): string {
  const { silence_minutes: period, min_volume: volume } = scope.objectives;
  const agents = `SELECT environment, agent, max(ended_at) AS last_seen, count() AS stored, max(last_seen) OVER () AS any_seen
${scope.activeRuns(DAY + period)}
GROUP BY environment, agent`;
  // In a total outage, the agents' last runs are a little apart. The earlier ones wait until `telemetry-silent` can fire.
  const stopped = `SELECT environment, agent, last_seen
FROM ${subquery(agents)}
WHERE last_seen < ${ago(period)} AND stored >= ${volume}
  AND (any_seen < ${ago(period)} OR any_seen > addSeconds(last_seen, ${Math.round((period * 60) / 3)}))`;

  // As a scalar, the list of agents is read once, although two parts of the query use it.
  const days = `SELECT stop.1 AS environment, stop.2 AS agent, stop.3 AS last_seen, day,
  subtractDays(${scope.local("toDateTime(last_seen)")}, day) AS same_time
FROM (SELECT arrayJoin((SELECT groupArray((environment, agent, last_seen)) FROM ${subquery(stopped)})) AS stop)
ARRAY JOIN range(8) AS day`;
  const hours = `SELECT toStartOfHour(addHours(toTimeZone(same_time, 'UTC'), arrayJoin(range(-1, ${COMPARED_HOURS + 1}))))
FROM ${subquery(days)}`;
  const history = `SELECT environment, agent, started_at, ${CALLER} AS caller
${scope.rows("runs", `toStartOfHour(started_at) IN ${subquery(hours)}`)}`;

  const during = `offset > 0 AND offset <= dateDiff('second', last_seen, ${TO})`;
  const traffic = `WITH dateDiff('second', same_time, started_at) AS offset
SELECT environment, agent, last_seen, day,
  ${callers("offset <= 0")} AS callers_before,
  ${callers(during)} AS callers_during,
  uniqIf(intDiv(offset, 60), ${during}) AS busy_minutes,
  countIf(offset > 3600) AS runs_later,
  sumIf(callers_before, day = 0) OVER (PARTITION BY environment, agent) AS callers_today
FROM ${subquery(history)} AS history
JOIN ${subquery(days)} AS days USING (environment, agent)
WHERE offset BETWEEN -3600 AND ${COMPARED_HOURS * 3600}
GROUP BY environment, agent, last_seen, day`;

  // The expected traffic is scaled down on a day that was already quieter. A day whose traffic ended within the hour does
  // not count, because a batch may finish early.
  return `WITH callers_during * least(1, callers_today / greatest(1, callers_before)) >= ${volume}
  AND busy_minutes >= ${MIN_BUSY_MINUTES} AND runs_later > 0 AS was_busy
SELECT environment, agent, toFloat64(dateDiff('millisecond', any(last_seen), ${TO})) AS value
FROM ${subquery(traffic)}
WHERE day > 0
GROUP BY environment, agent
HAVING countIf(was_busy) > count() / 2 AND countIf(day = 7 AND NOT was_busy) = 0
ORDER BY value DESC
LIMIT 50`;
}

export const agentSilenceAlerts = (scope: AlertScope): Alert[] => [
  {
    id: "agent-silent",
    title: "An agent has gone silent",
    description: "An agent's runs have stopped at a time of day when it is usually busy.",
    severity: "page",
    advice:
      "Check that its service is running and gets requests, and whether a release renamed the agent or broke its telemetry.",
    measure: "Silent for",
    unit: "ms",
    minutes: 6 * HOUR,
    dashboard: "pipeline",
    link: { to: "runs", columns: { environment: "environment", agent: "agent" } },
    // When all traffic stops, nobody can tell which agents are down.
    suppressedBy: [SILENT],
    sql: silence(scope),
  },
];
