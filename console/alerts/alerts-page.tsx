import type { Alert } from "../../collector/api/schemas/alerts.ts";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import { formatTime } from "../../src/input/time.ts";
import { Icon } from "../components/icon.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { TextWithCode } from "../components/text.tsx";
import { dashboardPath, hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { FiringRow } from "./firing.tsx";
import { type Alerts, firingOf, severityClass } from "./use-alerts.ts";

export function AlertsPage({ alerts, dashboards }: { alerts: Alerts; dashboards: Dashboard[] }) {
  const { value } = alerts;
  const { zone } = preferences.value;
  const firing = firingOf(value?.alerts ?? []);
  // No other alert can fire while telemetry is delayed, so they must not be shown as healthy.
  const notFiring = firing.some(({ id }) => id === "telemetry-lagging") ? "suppressed" : "not firing";
  const dashboardLink = ({ dashboard }: Alert) => (
    <a href={hrefOf(dashboardPath(dashboard))}>{dashboards.find(({ id }) => id === dashboard)?.title}</a>
  );

  return (
    <div class="page">
      <PageHeader
        title="Alerts"
        note={value && `Alerts cover live runs only. They were evaluated at ${formatTime(value.at, zone)} ${zone}.`}
      >
        <button type="button" aria-label="Refresh" title="Refresh" onClick={alerts.retry}>
          <Icon name="refresh" />
        </button>
      </PageHeader>
      {alerts.error ? <ErrorMessage {...alerts} /> : !value && <Loading />}
      {value && firing.length === 0 && (
        <div class="card">
          <Empty>No alert is firing.</Empty>
        </div>
      )}
      {firing.map((alert) => (
        <section key={alert.id} class="card alert">
          <header>
            <span class={`tag solid ${severityClass(alert)}`}>{alert.severity}</span>
            <h2>{alert.title}</h2>
            {dashboardLink(alert)}
          </header>
          <p class="faint">{alert.description}</p>
          {alert.rows.map((row, index) => (
            <FiringRow key={index} alert={alert} row={row} />
          ))}
          <p>
            <strong>What to do:</strong> <TextWithCode text={alert.advice} />
          </p>
        </section>
      ))}
      {value && (
        <div class="card scroll">
          <table>
            <thead>
              <tr>
                <th>State</th>
                <th>Alert</th>
                <th>Severity</th>
                <th>Fires when</th>
                <th>Dashboard</th>
              </tr>
            </thead>
            <tbody>
              {value.alerts.map((alert) => (
                <tr key={alert.id}>
                  <td>
                    <span class={`result ${alert.state === "firing" ? severityClass(alert) : ""}`}>
                      {alert.state === "ok" ? notFiring : alert.state}
                    </span>
                  </td>
                  <td>{alert.title}</td>
                  <td>{alert.severity}</td>
                  <td class="prose faint">{alert.error ? <ErrorMessage error={alert.error} /> : alert.description}</td>
                  <td>{dashboardLink(alert)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </div>
  );
}
