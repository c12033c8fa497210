import type { Alert, AlertInstance, AlertList } from "../../collector/api/schemas/alerts.ts";
import type { Health } from "../../collector/api/schemas/health.ts";
import { getStatus } from "../api.ts";
import { type RequestState, useRequest, useTick } from "../hooks/use-request.ts";
import { isBlocking } from "../layout/health-banner.tsx";

export interface Alerts extends RequestState<AlertList> {
  /** Why the last evaluation may not describe the present. While it is set, no page may say that all is well. */
  doubt?: string;
}

export type Labels = Record<string, string>;

export const REFRESH_MS = 15_000;

function doubtOf(alerts: RequestState<AlertList>, health: RequestState<Health>): string | undefined {
  if (health.value?.conditions.some(isBlocking)) return "new runs are not being stored";
  if (alerts.error) return "they could not be loaded";
  if (alerts.isStale || health.isStale) return "they could not be updated";
}

export function useAlerts(health: RequestState<Health>): Alerts {
  const alerts = useRequest((signal) => getStatus<AlertList>("alerts", signal), [], useTick(REFRESH_MS));
  return { ...alerts, doubt: doubtOf(alerts, health) };
}

export const doubtText = (doubt: string): string => `The state of the alerts is unknown, because ${doubt}.`;

export interface ActiveAlert {
  rule: Alert;
  instance: AlertInstance;
}

const STATE_ORDER = ["firing", "pending", "silenced"];

/** The most urgent come first. An alert is listed while its rule is unknown too, because it has not been resolved. */
export const activeOf = (rules: Alert[]): ActiveAlert[] =>
  rules
    .flatMap((rule) => rule.instances.map((instance) => ({ rule, instance })))
    .sort(
      (a, b) =>
        STATE_ORDER.indexOf(a.instance.state) - STATE_ORDER.indexOf(b.instance.state) ||
        a.rule.severity.localeCompare(b.rule.severity),
    );

export const firingOf = (rules: Alert[]): ActiveAlert[] =>
  activeOf(rules).filter(({ instance }) => instance.state === "firing");

export const severityClass = ({ severity }: Alert): string => (severity === "page" ? "critical" : "warning");

/** The labels that say what the alert fires for, such as the agent. */
export const namesOf = ({ alertname: _, severity: __, ...names }: Labels): [string, string][] => Object.entries(names);

/** What an alert's `links.runs` opens. */
export const destinationOf = ({ links }: AlertInstance): string =>
  links.runs.startsWith("#/runs") ? "See the runs" : "See the dashboard";
