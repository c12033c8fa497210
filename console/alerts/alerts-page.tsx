import type { AlertState, Dashboard } from "../../dashboards/definition.ts";
import { formatTime } from "../../src/input/time.ts";
import { Icon } from "../components/icon.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Empty, Failure, Loading } from "../components/status-messages.tsx";
import { Sentence } from "../components/text.tsx";
import { dashboardPath } from "../layout/navigation.tsx";
import { hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { FiringRow } from "./firing.tsx";
import { type Alerts, firingOf, toneOf } from "./use-alerts.ts";

export function AlertsPage({ alerts, dashboards }: { alerts: Alerts; dashboards: Dashboard[] }) {
  const { value } = alerts;
  const { zone } = preferences.value;
  const firing = firingOf(value?.alerts ?? []);
  // While the telemetry lags, no other alert can fire, so their silence says nothing.
  const notFiring = firing.some(({ id }) => id === "telemetry-lagging") ? "held back" : "quiet";
  const dashboardLink = ({ dashboard }: AlertState) => (
    <a href={hrefOf(dashboardPath(dashboard))}>{dashboards.find(({ id }) => id === dashboard)?.title}</a>
  );

  return (
    <div class="page">
      <PageHeader title="Alerts" note={value && `On live runs, as of ${formatTime(value.at, zone)} ${zone}`}>
        <button type="button" aria-label="Refresh" title="Refresh" onClick={alerts.retry}>
          <Icon name="refresh" />
        </button>
      </PageHeader>
      {alerts.error ? <Failure of={alerts} /> : !value && <Loading />}
      {value && firing.length === 0 && (
        <div class="card">
          <Empty>No alert is firing.</Empty>
        </div>
      )}
      {firing.map((alert) => (
        <section key={alert.id} class="card alert">
          <header>
            <span class={`tag solid ${toneOf(alert)}`}>{alert.severity}</span>
            <h2>{alert.title}</h2>
            {dashboardLink(alert)}
          </header>
          <p class="faint">{alert.description}</p>
          {alert.rows.map((row, index) => (
            <FiringRow key={index} alert={alert} row={row} />
          ))}
          <p>
            <strong>What to do.</strong> <Sentence text={alert.advice} />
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
                <th>Raises a</th>
                <th>Fires when</th>
                <th>Dashboard</th>
              </tr>
            </thead>
            <tbody>
              {value.alerts.map((alert) => (
                <tr key={alert.id}>
                  <td>
                    <span class={`result ${alert.state === "firing" ? toneOf(alert) : ""}`}>
                      {alert.state === "ok" ? notFiring : alert.state}
                    </span>
                  </td>
                  <td>{alert.title}</td>
                  <td>{alert.severity}</td>
                  <td class="prose faint">{alert.error ? <Failure of={alert} /> : alert.description}</td>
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
