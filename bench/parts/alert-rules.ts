import { alerts } from "../../dashboards/alerts/alerts.ts";
import type { Alert } from "../../dashboards/definition.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import { prepareHistory, repeatWithoutSteps } from "../input/history.ts";
import { asInProduction } from "../input/production.ts";
import { type Figure, figure, median, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { cpuSeconds } from "../measure/processes.ts";
import { send } from "../measure/sender.ts";
import type { Part } from "./part.ts";

const OBJECTIVES = objectivesSchema.parse({
  budgets: [
    { each: "agent", monthly_usd: 20_000 },
    { each: "tenant.id", daily_usd: 100 },
  ],
});

const INTERVAL_MS = 60_000;
const PLAIN_SCAN = "SELECT agent, max(ended_at), sum(cost_usd) FROM runs GROUP BY agent";

export const alertRules: Part = {
  name: "alert-rules",
  title: "Built-in alert rules, as CPU time of the collector and ClickHouse",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, steps, ruleDays, spans } = bench.flags;
      const originals = bench.load(Math.ceil(spans / 2), { transform: asInProduction });
      await instance.drain(await send(instance.url, originals.values()));
      const end = Date.now();
      const fill = await prepareHistory(instance.database, end);
      await fill(0, 0, steps);
      // No rule reads the steps or findings of an earlier day.
      await repeatWithoutSteps(instance.database, ruleDays - 1);
      bench.note(`${await instance.database.number("SELECT count() FROM runlight.runs")} runs stored`);

      const cpuMs = () => 1000 * (cpuSeconds(instance.pid) + cpuSeconds(instance.database.pid));
      const measure = async (rule: Pick<Alert, "sql">) => {
        const { sql, params } = bind(rule.sql, { from: end, to: end });
        await instance.api("sql", { sql, params });
        const samples: number[] = [];
        for (let round = 0; round < rounds; round++) {
          const before = cpuMs();
          await instance.api("sql", { sql, params });
          samples.push(cpuMs() - before);
        }
        return samples;
      };
      const figures: Figure[] = [];
      let msPerInterval = 0;
      for (const rule of alerts(OBJECTIVES)) {
        const { id, reuseIntervals = 1 } = rule;
        const samples = await measure(rule);
        msPerInterval += median(samples) / reuseIntervals;
        figures.push(figure(`${id}, queried every ${reuseIntervals} min`, "ms", samples));
      }
      const share = (100 * msPerInterval) / INTERVAL_MS;
      const overScan = msPerInterval / median(await measure({ sql: PLAIN_SCAN }));
      return [
        ...figures,
        figure("all rules, share of one core", "%", [share], under(5)),
        figure("all rules in a minute / plain scan of all runs", "times", [overScan]),
      ];
    }),
};
