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

function datasourceFile({ names, clickhouse, passwordEnv }: GrafanaOptions): object {
  const { hostname, port, protocol } = new URL(clickhouse.url);
  const secure = protocol === "https:";
  return {
    apiVersion: 1,
    datasources: [
      {
        name: names.title("Runlight"),
        uid: names.key,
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

const providerFile = ({ names, folder, provisioningPath }: GrafanaOptions): object => ({
  apiVersion: 1,
  providers: [
    {
      name: names.title("Runlight"),
      folder: escapeDollars(folder),
      type: "file",
      options: { path: `${escapeDollars(provisioningPath).replace(/\/+$/, "")}/dashboards/${names.file}` },
    },
  ],
});

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Contents by relative path. Grafana reads data sources and providers from YAML only. */
export function grafanaFiles(settings: DashboardSettings, options: GrafanaOptions): Record<string, string> {
  const { names } = options;
  const datasource = { type: PLUGIN, uid: options.datasource ?? names.key };
  const dashboardFiles = [...dashboards(settings), problems, breakdown, runs, run].map((dashboard) => [
    `dashboards/${names.file}/${dashboard.id}.json`,
    json(dashboardOf(dashboard, datasource, names)),
  ]);
  return {
    ...(options.datasource === undefined && { [`datasources/${names.file}.yaml`]: stringify(datasourceFile(options)) }),
    [`dashboards/${names.file}.yaml`]: stringify(providerFile(options)),
    ...Object.fromEntries(dashboardFiles),
    [`alerting/${names.file}.json`]: json(rulesFile(alerts(settings.objectives), datasource, options)),
  };
}
