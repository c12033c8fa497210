import type { ComponentChildren } from "preact";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { SignedOut } from "../../collector/api/schemas/session.ts";
import { localZone } from "../../src/input/time.ts";
import { type Alerts, firingOf } from "../alerts/use-alerts.ts";
import { sharedQuery } from "../state/filters.ts";
import { appLocation, dashboardPath, hrefOf } from "../state/location.ts";
import { preferences, setPreference } from "../state/preferences.ts";
import type { Access } from "../state/session.ts";
import { Account, ProjectSwitcher } from "./account.tsx";

function NavLink({ path, children }: { path: string; children: ComponentChildren }) {
  const current = appLocation.value.path.replace(/^\/dashboards\/overview$/, "/");
  const isCurrent = current === path || current.startsWith(`${path}/`);
  return (
    <a href={hrefOf(path, sharedQuery())} aria-current={isCurrent ? "page" : undefined}>
      {children}
    </a>
  );
}

function AlertCount({ alerts: { value, doubt } }: { alerts: Alerts }) {
  const firing = firingOf(value?.alerts ?? []);
  if (firing.length > 0) {
    const tone = firing.some(({ rule }) => rule.severity === "page") ? "critical" : "warning";
    return <span class={`tag ${tone}`}>{firing.length} firing</span>;
  }
  return doubt || value?.alerts.some(({ state }) => state === "unknown") ? <span class="tag">unknown</span> : null;
}

interface Props {
  dashboards: Dashboard[];
  alerts: Alerts;
  access: Access;
  onSignedOut(result: SignedOut): void;
}

export function Navigation({ dashboards, alerts, access, onSignedOut }: Props) {
  const { theme, zone } = preferences.value;
  const otherTheme = theme === "dark" ? "light" : "dark";
  return (
    <nav aria-label="Pages">
      <span class="brand">
        <img src="console/icon.svg" alt="" width="22" height="22" />
        Runlight
      </span>
      <ProjectSwitcher {...access} />
      <NavLink path="/">Overview</NavLink>
      <span class="group">Respond</span>
      <NavLink path="/alerts">
        Alerts <AlertCount alerts={alerts} />
      </NavLink>
      <NavLink path="/incidents">Incidents</NavLink>
      <NavLink path="/problems">Problems</NavLink>
      <span class="group">Explore</span>
      <NavLink path="/runs">Runs</NavLink>
      <NavLink path="/conversations">Conversations</NavLink>
      <NavLink path="/breakdown">Breakdown</NavLink>
      <NavLink path="/prompts">Prompts</NavLink>
      <NavLink path="/labels">Labels</NavLink>
      <NavLink path="/senders">Senders</NavLink>
      <NavLink path="/judge">Judge</NavLink>
      <NavLink path="/sql">SQL</NavLink>
      {access.project.permissions.includes("admin") && <NavLink path="/audit">Audit log</NavLink>}
      <span class="group">Dashboards</span>
      {dashboards.slice(1).map(({ id, title }) => (
        <NavLink key={id} path={dashboardPath(id)}>
          {title}
        </NavLink>
      ))}
      <span class="preferences">
        <button
          type="button"
          title="Switch between your time zone and UTC"
          disabled={localZone() === "UTC"}
          onClick={() => setPreference("zone", zone === "UTC" ? "local" : "UTC")}
        >
          <span class="clip">Times in {zone}</span>
        </button>
        <button type="button" onClick={() => setPreference("theme", otherTheme)}>
          Use the {otherTheme} theme
        </button>
      </span>
      <Account {...access} onSignedOut={onSignedOut} />
    </nav>
  );
}
