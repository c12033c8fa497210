import type { Alert, AlertList } from "../../collector/api/schemas/alerts.ts";
import { get } from "../api.ts";
import { linkHref, type Row } from "../dashboard/links.ts";
import { type RequestState, useRequest, useTick } from "../hooks/use-request.ts";
import { dashboardPath, hrefOf } from "../state/location.ts";

export type Alerts = RequestState<AlertList>;

export const useAlerts = (): Alerts => useRequest((signal) => get("alerts", signal), [], useTick(30_000));

/** The firing alerts, with pages before tickets. */
export const firingOf = (alerts: Alert[]): Alert[] =>
  alerts.filter(({ state }) => state === "firing").sort((a, b) => a.severity.localeCompare(b.severity));

export const severityClass = ({ severity }: Alert): string => (severity === "page" ? "critical" : "warning");

/** The columns that say what the alert fires for, such as the agent. */
export const labelsOf = ({ value: _, ...names }: Row): [string, unknown][] => Object.entries(names);

/** Links to the runs behind a firing row, or to the alert's dashboard if the alert is not about runs. */
export function alertHref({ link, minutes, dashboard }: Alert, row: Row): string {
  const from = minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
  return linkHref(link, row, { from, source: "live" }) ?? hrefOf(dashboardPath(dashboard));
}
