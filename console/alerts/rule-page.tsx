import type { Alert } from "../../collector/api/schemas/alerts.ts";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import { formatTime } from "../../src/input/time.ts";
import { silenceHref } from "../../src/output/alert-links.ts";
import { PageHeader } from "../components/page-header.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { TextBlock, TextWithCode } from "../components/text.tsx";
import { duration } from "../format.ts";
import { useTick } from "../hooks/use-request.ts";
import { dashboardPath, hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { mayWrite } from "../state/session.ts";
import { ActiveAlerts, RuleState } from "./active-alerts.tsx";
import { History } from "./history.tsx";
import { type Alerts, REFRESH_MS } from "./use-alerts.ts";

function RuleCard({ rule, doubt, dashboards }: { rule: Alert; doubt?: string; dashboards: Dashboard[] }) {
  const { zone } = preferences.value;
  const dashboard = dashboards.find(({ id }) => id === rule.dashboard && rule.origin !== "own");
  return (
    <section class="card alert" aria-label="Rule">
      <header>
        <RuleState rule={rule} doubt={doubt} />
        <span class="tag">{rule.severity}</span>
        <code>{rule.id}</code>
        {rule.evaluated_at && (
          <span class="faint">Evaluated at {`${formatTime(rule.evaluated_at, zone)} ${zone}`}</span>
        )}
      </header>
      {rule.error && <ErrorMessage error={rule.error} />}
      <p>
        {rule.description} {rule.for_ms > 0 && `An alert is pending for ${duration(rule.for_ms)} before it fires.`}
      </p>
      <p>
        <strong>What to do:</strong> <TextWithCode text={rule.advice} />
      </p>
      {rule.sql && (
        <details open={rule.origin === "own"}>
          <summary>Query</summary>
          <TextBlock text={rule.sql} code />
        </details>
      )}
      <div class="alert-actions">
        {rule.runbook_url && (
          <a href={rule.runbook_url} rel="noreferrer">
            Runbook
          </a>
        )}
        {dashboard && <a href={hrefOf(dashboardPath(dashboard.id))}>{dashboard.title} dashboard</a>}
        {mayWrite() && <a href={silenceHref({ alertname: rule.id })}>Silence this rule</a>}
      </div>
    </section>
  );
}

export function RulePage({ id, alerts, dashboards }: { id: string; alerts: Alerts; dashboards: Dashboard[] }) {
  const rules = alerts.value?.alerts;
  const rule = rules?.find((each) => each.id === id);
  const tick = useTick(REFRESH_MS);
  return (
    <div class="page">
      <PageHeader title={rule?.title ?? "Alert rule"}>
        <a href="#/alerts">All alerts</a>
      </PageHeader>
      {alerts.error ? <ErrorMessage {...alerts} /> : !rules && <Loading />}
      {rules && !rule && <Empty>No rule has this name. It may have been removed or turned off.</Empty>}
      {rule && <RuleCard rule={rule} doubt={alerts.doubt} dashboards={dashboards} />}
      {rule && <ActiveAlerts rules={[rule]} doubt={alerts.doubt} />}
      <History rules={rules ?? []} id={id} days={90} limit={200} tick={tick} />
    </div>
  );
}
