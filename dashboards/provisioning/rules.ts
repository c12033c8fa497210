import { QueryBuilder, RuleBuilder } from "@grafana/grafana-foundation-sdk/alerting";
import { TypeMathBuilder } from "@grafana/grafana-foundation-sdk/expr";
import type { Alert } from "../definition.ts";
import { subquery } from "../sql/queries.ts";
import { type DataSource, query } from "./macros.ts";
import type { GrafanaNames } from "./names.ts";

export interface RuleOptions {
  names: GrafanaNames;
  folder: string;
  labels: Record<string, string>;
  /** The address of a copy of `docs/alerts.md`. */
  runbookUrl?: string;
}

const EXPRESSIONS = { type: "__expr__", uid: "__expr__" };

/** Ticket rules are evaluated less often, because they read days of runs and are not urgent. */
const GROUPS = [
  { name: "Runlight pages", severity: "page", minutes: 1 },
  { name: "Runlight tickets", severity: "ticket", minutes: 5 },
];

/** How long an alert keeps firing after its row has gone. */
const KEEP_FIRING_MINUTES = 5;

/**
 * Grafana uses a rule's title as its `alertname`, which users' silences and routes match. So a rule keeps the title that
 * it was released with, even where the console words it differently.
 */
const GRAFANA_NAMES: Record<string, string> = {
  "capacity-errors": "A provider's refusals are failing runs",
  "capacity-absorbed": "Retries are hiding a provider's refusals",
  "cost-per-run": "Runs have become dearer",
};

/** When ClickHouse is unreachable, every query fails. Only this rule pages then, so that there is one page. */
const PAGES_ON_ERROR = "telemetry-silent";

/**
 * Escapes `$`, because provisioning reads `$NAME` as an environment variable everywhere but in queries and annotations.
 */
export const escapeDollars = (text: string): string => text.split("$").join("$$");

/** Grafana evaluates each rule by itself, so a rule's query must check the rules that suppress it. */
function withSuppression(alert: Alert, alerts: Alert[]): Alert {
  const checks = alerts
    .filter(({ id }) => alert.suppressedBy?.includes(id))
    .map(({ sql }) => `(SELECT count() FROM ${subquery(sql)}) = 0`);
  if (checks.length === 0) return alert;
  return { ...alert, sql: `SELECT *\nFROM ${subquery(alert.sql)}\nWHERE ${checks.join(" AND ")}` };
}

function ruleOf(alert: Alert, minutes: number, datasource: DataSource, { names, labels, runbookUrl }: RuleOptions) {
  const rows = new QueryBuilder("A")
    .datasourceUid(datasource.uid)
    .relativeTimeRange({ from: alert.minutes * 60, to: 0 })
    .model(query(alert.sql, "table", datasource));
  // The query applies the thresholds itself, so every row that it returns fires.
  const anyRow = new QueryBuilder("B")
    .datasourceUid(EXPRESSIONS.uid)
    .model(new TypeMathBuilder().refId("B").datasource(EXPRESSIONS).expression("is_number($A)"));
  const own = Object.entries(labels).map(([name, value]) => [name, escapeDollars(value)]);

  // A file names the folder, the group and the organisation once, above its rules.
  const { folderUID, ruleGroup, orgID, ...rule } = new RuleBuilder(GRAFANA_NAMES[alert.id] ?? alert.title)
    .uid(names.uid(alert.id))
    .queries([rows, anyRow])
    .condition("B")
    .forDuration(`${minutes}m`)
    .keepFiringFor(`${KEEP_FIRING_MINUTES}m`)
    .noDataState("OK")
    .execErrState(alert.id === PAGES_ON_ERROR ? "Alerting" : "KeepLast")
    .labels({ severity: alert.severity, ...Object.fromEntries(own), ...names.labels })
    .annotations({
      summary: alert.description,
      description: `${alert.measure}: {{ ${FORMATTERS[alert.unit] ?? "humanize"} $values.A.Value }}. ${alert.advice}`,
      dashboard_url: `{{ externalURL }}d/${names.uid(alert.dashboard)}`,
      ...(runbookUrl && { runbook_url: `${runbookUrl}#${alert.id}` }),
    })
    .build();
  const { keep_firing_for, ...rest } = rule;
  // `keepFiringFor` applies only when the query has no rows at all. A row that goes while others stay is a missing series.
  const missingEvaluations = KEEP_FIRING_MINUTES / minutes + 1;
  return { ...rest, keepFiringFor: keep_firing_for, missing_series_evals_to_resolve: missingEvaluations };
}

const FORMATTERS: Partial<Record<Alert["unit"], string>> = { ratio: "humanizePercentage" };

export const rulesFile = (alerts: Alert[], datasource: DataSource, options: RuleOptions): object => ({
  apiVersion: 1,
  groups: GROUPS.map(({ name, severity, minutes }) => ({
    orgId: 1,
    name: options.names.title(name),
    folder: escapeDollars(options.folder),
    interval: `${minutes}m`,
    rules: alerts
      .filter((alert) => alert.severity === severity)
      .map((alert) => ruleOf(withSuppression(alert, alerts), minutes, datasource, options)),
  })),
});
