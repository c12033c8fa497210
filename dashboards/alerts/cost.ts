import type { Alert } from "../definition.ts";
import { count, DECIDED, mean, ratio, total } from "../sql/aggregates.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { DAY, groups, HOUR, type Watch, within } from "./scope.ts";

const BY_AGENT = ["environment", "agent"];
/** Tripling a few cents is no news. */
const LEAST_EXTRA_USD = 1;

export function costAlerts(watch: Watch): Alert[] {
  const volume = watch.objectives.min_volume;
  const base = {
    severity: "ticket",
    unit: "times",
    minutes: HOUR,
    dashboard: "models",
    link: { to: "runs", columns: { environment: "environment", agent: "agent" } },
  } as const;

  const [now, before] = [within(HOUR), `NOT ${within(HOUR)}`];
  const hours = `SELECT environment, agent, intDiv(dateDiff('second', ended_at, ${TO}), 3600) AS hours_ago,
  count() AS stored, ${total("cost_usd")} AS spent
${watch.runs(7 * DAY + HOUR)} AND cost_usd IS NOT NULL
GROUP BY ALL`;
  const [lastHour, peak] = ["sumIf(spent, hours_ago = 0)", "maxIf(spent, hours_ago > 0)"];

  return [
    {
      id: "cost-spike",
      title: "Spending has spiked",
      description: "An agent spent three times as much in the last hour as in any hour of the week before.",
      advice: "See whether there are more runs or dearer ones, and whether one caller or one run is behind it.",
      measure: "Against the week's peak",
      ...base,
      sql: groups(
        BY_AGENT,
        ratio(lastHour, peak),
        `FROM ${subquery(hours)}`,
        "value >= 3",
        `${lastHour} - ${peak} >= ${LEAST_EXTRA_USD}`,
        `sumIf(stored, hours_ago > 0) >= ${volume}`,
        // Until it has seen a whole day, an agent's first morning would look like a spike.
        "max(hours_ago) >= 24",
      ),
    },
    {
      id: "cost-per-run",
      title: "Runs have become dearer",
      description: "An agent's runs cost twice as much in the last hour as in the day before.",
      advice: "Look for a new model, a loop, a longer prompt or a fall in cache hits since the last release.",
      measure: "Against the day before",
      ...base,
      sql: groups(
        BY_AGENT,
        ratio(mean("cost_usd", now), mean("cost_usd", before)),
        `${watch.runs(DAY + HOUR)} AND ${DECIDED} AND cost_usd IS NOT NULL`,
        "value >= 2",
        `${total("cost_usd", now)} - ${count(now)} * ${mean("cost_usd", before)} >= ${LEAST_EXTRA_USD}`,
        `least(countIf(${now}), countIf(${before})) >= ${volume}`,
      ),
    },
  ];
}
