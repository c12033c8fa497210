import type { AlertState } from "../../dashboards/definition.ts";
import { get } from "../api.ts";
import { linkHref, type Row } from "../dashboard/links.ts";
import { type Request, useRequest, useTick } from "../hooks/use-request.ts";
import { dashboardPath } from "../layout/navigation.tsx";
import { hrefOf } from "../state/location.ts";

export type Alerts = Request<{ at: string; alerts: AlertState[] }>;

export const useAlerts = (): Alerts => useRequest((signal) => get("alerts", signal), [], useTick(30_000));

/** Those that fire, the ones that page first. */
export const firingOf = (alerts: AlertState[]): AlertState[] =>
  alerts.filter(({ state }) => state === "firing").sort((a, b) => a.severity.localeCompare(b.severity));

export const toneOf = ({ severity }: AlertState): string => (severity === "page" ? "critical" : "warning");

/** The names that a row fires for, such as its agent. */
export const subjectOf = ({ value: _, ...names }: Row): [string, unknown][] => Object.entries(names);

/** To the runs behind a row, or to the alert's dashboard where there are none to show. */
export function evidenceHref({ link, minutes, dashboard }: AlertState, row: Row): string {
  const from = minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
  return linkHref(link, row, { from, source: "live" }) ?? hrefOf(dashboardPath(dashboard));
}
