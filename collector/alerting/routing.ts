import { type Labels, matches } from "./labels.ts";
import { type AlertingSettings, isHeartbeat } from "./settings.ts";

/** -1 if no route matches. */
export const routeIndex = (routes: AlertingSettings["routes"], labels: Labels): number =>
  routes.findIndex(({ match }) => matches(labels, match));

/** An alert that no route matches goes to every receiver, so a gap in the routes loses no page. */
export const receiversOf = ({ routes, receivers }: AlertingSettings, labels: Labels): string[] =>
  routes[routeIndex(routes, labels)]?.to ??
  Object.entries(receivers).flatMap(([name, receiver]) => (isHeartbeat(receiver) ? [] : name));
