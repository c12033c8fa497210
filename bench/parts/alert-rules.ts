/** Times each built-in alert rule's query, and compares that between a day and a month of stored runs. */
import { alerts } from "../../dashboards/alerts/alerts.ts";
import type { Alert } from "../../dashboards/definition.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { atMost, type Figure, figure, median, under } from "../measure/figures.ts";
import { costOf, inTurn, metered, repeat, shareOfRunsRead } from "../measure/queries.ts";
import type { Runlight } from "../systems/runlight.ts";

const rulesWith = (...budgets: object[]): Alert[] => alerts(objectivesSchema.parse({ budgets }));
const forecastOf = (budget: object): Alert => rulesWith(budget).find(({ id }) => id === "budget-forecast") as Alert;

const FOR_EACH_AGENT = { each: "agent", monthly_usd: 20_000 };
const RULES = rulesWith(FOR_EACH_AGENT, { each: "tenant.id", daily_usd: 100 });
const INTERVAL_MS = 60_000;

export interface RuleTiming {
  rule: Alert;
  ms: number[];
  /** Of the collector and the database together. */
  cpuMs: number[];
}

function run(instance: Runlight, template: string, at: number): Promise<unknown> {
  const { sql, params } = bind(template, { from: at, to: at });
  return instance.api("sql", { sql, params });
}

/** The collector checks a query's text only once, so the first run is left out. */
export const timeRules = (instance: Runlight, at: number, rounds: number, rules = RULES): Promise<RuleTiming[]> =>
  inTurn(rules, async (rule) => {
    await run(instance, rule.sql, at);
    const costs = await repeat(rounds, () => costOf(instance, () => run(instance, rule.sql, at)));
    return { rule, ms: costs.map(({ ms }) => ms), cpuMs: costs.map((cost) => cost.cpuMs + cost.collectorCpuMs) };
  });

const slowest = (timings: RuleTiming[]): RuleTiming =>
  timings.toSorted((a, b) => median(b.ms) - median(a.ms))[0] as RuleTiming;

export async function measureRules(
  instance: Runlight,
  at: number,
  rounds: number,
  withDay: RuleTiming[],
  days: number,
): Promise<Figure[]> {
  const withAll = await timeRules(instance, at, rounds);
  const [ofTenants] = await timeRules(instance, at, rounds, [forecastOf({ each: "tenant.id", monthly_usd: 3000 })]);
  const [before, after] = [slowest(withDay), slowest(withAll)];
  const msPerInterval = withAll.reduce((sum, { rule, cpuMs }) => sum + median(cpuMs) / (rule.reuseIntervals ?? 1), 0);
  const spike = RULES.find(({ id }) => id === "cost-spike") as Alert;
  const [spikeRows] = await metered(instance, () => run(instance, spike.sql, at), "Rows");
  const storedRuns = await instance.database.number("SELECT count() FROM runlight.stored_runs");
  return [
    ...withAll.map(({ rule, ms }) => figure(`${rule.id}, queried every ${rule.reuseIntervals ?? 1} min`, "ms", ms)),
    figure(`slowest rule, 1 day stored: ${before.rule.id}`, "ms", before.ms),
    figure(`slowest rule, ${days} days stored: ${after.rule.id}`, "ms", after.ms, under(1000)),
    figure(`slowest rule, ${days} days / 1 day`, "times", [median(after.ms) / median(before.ms)], atMost(2)),
    figure("a monthly budget for each tenant, from the runs", "ms", ofTenants?.ms ?? []),
    figure("all rules, share of one core", "%", [(100 * msPerInterval) / INTERVAL_MS], under(5)),
    figure("runs read by a monthly budget / runs stored", "times", [
      await shareOfRunsRead(instance, bind(forecastOf(FOR_EACH_AGENT).sql, { from: at, to: at })),
    ]),
    figure("rows read by cost-spike / runs stored", "times", [spikeRows / storedRuns]),
  ];
}
