import type { ComponentChildren } from "preact";
import type { Dashboard } from "../../dashboards/definition.ts";
import { localZone } from "../../src/input/time.ts";
import type { Alerts } from "../alerts/use-alerts.ts";
import { carried } from "../hooks/use-time-range.ts";
import { hrefOf, place } from "../state/location.ts";
import { prefer, preferences } from "../state/preferences.ts";

export const dashboardPath = (id: string): string => (id === "overview" ? "/" : `/dashboards/${id}`);

function Item({ path, children }: { path: string; children: ComponentChildren }) {
  const current = place.value.path.replace(/^\/dashboards\/overview$/, "/");
  const isHere = current === path || current.startsWith(`${path}/`);
  return (
    <a href={hrefOf(path, carried())} aria-current={isHere ? "page" : undefined}>
      {children}
    </a>
  );
}

function AlertCount({ alerts: { value, error } }: { alerts: Alerts }) {
  const firing = value?.alerts.filter(({ state }) => state === "firing") ?? [];
  if (firing.length > 0) {
    const tone = firing.some(({ severity }) => severity === "page") ? "critical" : "warning";
    return <span class={`tag ${tone}`}>{firing.flatMap(({ rows }) => rows).length} firing</span>;
  }
  return error || value?.alerts.some(({ state }) => state === "unknown") ? <span class="tag">unknown</span> : null;
}

export function Navigation({ dashboards, alerts }: { dashboards: Dashboard[]; alerts: Alerts }) {
  const { theme, zone } = preferences.value;
  const otherTheme = theme === "dark" ? "light" : "dark";
  return (
    <nav aria-label="Pages">
      <span class="brand">
        <img src="console/icon.svg" alt="" width="22" height="22" />
        Runlight
      </span>
      <Item path="/">Overview</Item>
      <Item path="/alerts">
        Alerts <AlertCount alerts={alerts} />
      </Item>
      <Item path="/runs">Runs</Item>
      <Item path="/sql">SQL</Item>
      <span class="group">Dashboards</span>
      {dashboards.slice(1).map(({ id, title }) => (
        <Item key={id} path={dashboardPath(id)}>
          {title}
        </Item>
      ))}
      <span class="preferences">
        <button
          type="button"
          title="Switch between your zone and UTC"
          disabled={localZone() === "UTC"}
          onClick={() => prefer("zone", zone === "UTC" ? "local" : "UTC")}
        >
          <span class="clip">Times in {zone}</span>
        </button>
        <button type="button" onClick={() => prefer("theme", otherTheme)}>
          Use the {otherTheme} theme
        </button>
      </span>
    </nav>
  );
}
