import { Gauge, Registry } from "prom-client";
import { agentMetricQueries } from "../../dashboards/agent-metrics.ts";
import type { Objectives } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";

type Row = { label_values: string[]; window_name: string } & Record<`metric_${string}`, Value | Value[]>;
type Value = number | null;

/**
 * The agents' figures as Prometheus gauges. They are read from ClickHouse at each scrape, so every collector gives the
 * same ones, and a run that is analysed twice counts once.
 */
export async function agentMetrics(sql: Sql, objectives: Objectives, signal?: AbortSignal): Promise<Registry> {
  const registry = new Registry();
  const now = Date.now();
  for (const { labels, metrics, sql: template } of agentMetricQueries(objectives)) {
    const query = bind(template, { from: now, to: now });
    const { rows } = await sql<Row>(query.sql, query.params, undefined, signal);
    for (const { name, help, label, values = [] } of metrics) {
      const labelNames = [...labels, "window", ...(label ? [label] : [])];
      const gauge = new Gauge({ name: `runlight_agent_${name}`, help, labelNames, registers: [registry] });
      for (const row of rows) {
        for (const [index, value] of [row[`metric_${name}`]].flat().entries()) {
          if (typeof value !== "number") continue;
          gauge.labels(...row.label_values, row.window_name, ...values.slice(index, index + 1)).set(value);
        }
      }
    }
  }
  return registry;
}
