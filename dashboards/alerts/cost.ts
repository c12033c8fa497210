import { all, DECIDED } from "../../src/sql/expressions.ts";
import type { Alert } from "../definition.ts";
import { count, mean, ratio, total } from "../sql/aggregates.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { type AlertScope, DAY, firingGroups, HOUR, REUSE, within } from "./scope.ts";

const BY_AGENT = ["environment", "agent"];
const SPIKE = 3;
/** A rise of a few cents is not worth an alert, however large it is as a multiple. */
const MIN_EXTRA_USD = 1;
/** Below this rate, the cache saves too little for its loss to matter. */
const MIN_CACHE_HITS = 0.2;

export function costAlerts(scope: AlertScope): Alert[] {
  const volume = scope.objectives.min_volume;
  const base = {
    severity: "ticket",
    unit: "times",
    minutes: HOUR,
    reuseIntervals: REUSE.days,
    dashboard: "models",
    link: { to: "runs", columns: { environment: "environment", agent: "agent" } },
  } as const;

  const [now, before] = [within(HOUR), `NOT ${within(HOUR)}`];
  const hours = (minutes: number, ...conditions: string[]) =>
    subquery(`SELECT environment, agent, intDiv(dateDiff('second', ended_at, ${TO}), 3600) AS hours_ago,
  count() AS stored, ${total("cost_usd")} AS spent
${all(scope.runs(minutes), "cost_usd IS NOT NULL", ...conditions)}
GROUP BY ALL`);
  const [lastHour, peak] = ["sumIf(spent, hours_ago = 0)", "maxIf(spent, hours_ago > 0)"];
  // These hours do not begin on the clock's minutes, so no rollup holds them. But a spike over the week is one over the
  // last 26 hours too, which take in a daily job. The week is read only while an agent has such a spike.
  const overDay = `SELECT 1
FROM ${hours(DAY + 2 * HOUR)}
GROUP BY environment, agent
HAVING ${lastHour} >= ${SPIKE} * ifNull(${peak}, 0) AND ${lastHour} - ifNull(${peak}, 0) >= ${MIN_EXTRA_USD}`;

  const cacheHits = (when: string) => ratio(total("cached_input_tokens", when), total("input_tokens", when));

  return [
    {
      id: "cost-spike",
      title: "Spending has spiked",
      description: "An agent spent at least three times as much in the last hour as in any hour of the previous week.",
      advice:
        "Check whether there are more runs or more expensive ones, and whether one caller or one run is the cause.",
      measure: "Multiple of the week's peak",
      ...base,
      reuseIntervals: REUSE.weeks,
      sql: firingGroups(
        BY_AGENT,
        ratio(lastHour, peak),
        `FROM ${hours(7 * DAY + HOUR, `(SELECT count() FROM ${subquery(overDay)}) > 0`)}`,
        `value >= ${SPIKE}`,
        `${lastHour} - ${peak} >= ${MIN_EXTRA_USD}`,
        `sumIf(stored, hours_ago > 0) >= ${volume}`,
        // Without a whole day of history, a new agent's first busy hour would look like a spike.
        "max(hours_ago) >= 24",
      ),
    },
    {
      id: "cost-per-run",
      title: "Runs have become more expensive",
      description: "On average, an agent's runs cost at least twice as much in the last hour as in the previous day.",
      advice: "Look for a new model, a loop, a longer prompt or a fall in cache hits since the last release.",
      measure: "Multiple of the previous day's mean",
      ...base,
      sql: firingGroups(
        BY_AGENT,
        ratio(mean("cost_usd", now), mean("cost_usd", before)),
        `${scope.runs(DAY + HOUR)} AND ${DECIDED} AND cost_usd IS NOT NULL`,
        "value >= 2",
        `${total("cost_usd", now)} - ${count(now)} * ${mean("cost_usd", before)} >= ${MIN_EXTRA_USD}`,
        `least(countIf(${now}), countIf(${before})) >= ${volume}`,
      ),
    },
    {
      id: "cache-collapse",
      title: "The cache hit rate has collapsed",
      description:
        "In the last hour, an agent read less than half as much of its input from the provider's cache as in the previous day.",
      advice:
        "Look for a release that put something variable, such as a time, at the start of the prompt or in the tools.",
      measure: "Input tokens read from the cache",
      ...base,
      unit: "ratio",
      sql: firingGroups(
        BY_AGENT,
        cacheHits(now),
        // A run that does not report its cache use says nothing about the rate.
        `${scope.runs(DAY + HOUR)} AND input_tokens IS NOT NULL AND cached_input_tokens IS NOT NULL`,
        `${cacheHits(before)} >= ${MIN_CACHE_HITS}`,
        `value < ${cacheHits(before)} / 2`,
        `least(countIf(${now}), countIf(${before})) >= ${volume}`,
      ),
    },
  ];
}
