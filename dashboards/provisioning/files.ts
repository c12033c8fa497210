/** A Grafana provisioning folder: what `runlight dashboards` writes, and `dashboards/grafana/` holds. */
import { stringify } from "yaml";
import { alerts } from "../alerts/alerts.ts";
import { dashboards } from "../dashboards.ts";
import type { DashboardSettings } from "../settings.ts";
import { breakdown } from "./breakdown.ts";
import { dashboardOf } from "./dashboard.ts";
import { PLUGIN } from "./macros.ts";
import { problems } from "./problems.ts";
import { escapeDollars, type RuleOptions, rulesFile } from "./rules.ts";
import { run } from "./run.ts";
import { runs } from "./runs.ts";

export interface GrafanaOptions extends RuleOptions {
  /** The uid of a data source that Grafana already has. Without it, one is written for `clickhouse`. */
  datasource?: string;
  clickhouse: { url: string; username: string; database: string };
  /** The variable, in Grafana's environment, that holds the user's password. */
  passwordEnv: string;
  /** Where Grafana sees the folder. */
  provisioningPath: string;
}

const OWN_DATASOURCE = "runlight";

function datasourceFile({ clickhouse, passwordEnv }: GrafanaOptions): object {
  const { hostname, port, protocol } = new URL(clickhouse.url);
  const secure = protocol === "https:";
  return {
    apiVersion: 1,
    datasources: [
      {
        name: "Runlight",
        uid: OWN_DATASOURCE,
        type: PLUGIN,
        access: "proxy",
        jsonData: {
          host: hostname,
          port: Number(port) || (secure ? 443 : 80),
          protocol: "http",
          secure,
          username: escapeDollars(clickhouse.username),
          defaultDatabase: clickhouse.database,
        },
        // With braces, Grafana would expand a `$` within the password once more.
        secureJsonData: { password: `$${passwordEnv}` },
      },
    ],
  };
}

const providerFile = ({ folder, provisioningPath }: GrafanaOptions): object => ({
  apiVersion: 1,
  providers: [
    {
      name: "Runlight",
      folder: escapeDollars(folder),
      type: "file",
      options: { path: `${escapeDollars(provisioningPath).replace(/\/+$/, "")}/dashboards/runlight` },
    },
  ],
});

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Contents by relative path. Grafana reads data sources and providers from YAML only. */
export function grafanaFiles(settings: DashboardSettings, options: GrafanaOptions): Record<string, string> {
  const datasource = { type: PLUGIN, uid: options.datasource ?? OWN_DATASOURCE };
  const dashboardFiles = [...dashboards(settings), problems, breakdown, runs, run].map((dashboard) => [
    `dashboards/runlight/${dashboard.id}.json`,
    json(dashboardOf(dashboard, datasource)),
  ]);
  return {
    ...(options.datasource === undefined && { "datasources/runlight.yaml": stringify(datasourceFile(options)) }),
    "dashboards/runlight.yaml": stringify(providerFile(options)),
    ...Object.fromEntries(dashboardFiles),
    "alerting/runlight.json": json(rulesFile(alerts(settings.objectives), datasource, options)),
  };
}
