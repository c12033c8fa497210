/**
 * Finds the incident in a window of time, and what the stored runs say about it.
 *
 *     await investigate(sql, { from, to }, { agent: "support" }, { policy, objective: () => 0.99 })
 */
import type { Policy } from "../../detectors/policy.ts";
import type { Range } from "../../input/time.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { type Separator, separators } from "./attributes.ts";
import type { Edges } from "./change-points.ts";
import { type Change, findChanges } from "./changes.ts";
import { type Curves, curvesOf } from "./chart-data.ts";
import { type Dependency, worseDependencies } from "./dependencies.ts";
import { type FirstCause, firstCauses, leadingCause } from "./first-causes.ts";
import { type Budget, budgetOf, type Impact, impactOf } from "./impact.ts";
import { dateIncident, findIncidents, type Incident } from "./incidents.ts";
import { type Cause, conclude } from "./likely-cause.ts";
import { type Focus, Inquiry, iso, type Scope } from "./query-context.ts";
import { loadSeries, type Series } from "./series.ts";
import { type Actions, actionsOf } from "./side-effects.ts";
import { BAD, conditionOf, labelOf } from "./signals.ts";

/** Times are ISO 8601, in UTC, and are those at which runs ended. */
export interface Dated {
  /** What became more common: a label, or runs that are "failed or suspect", "unusually slow" or "unusually costly". */
  signal: string;
  agents: string[];
  onset: string;
  onset_between: [string, string];
  /** Null if none is seen by the end of the window. */
  recovery: string | null;
  recovery_between: [string, string] | null;
}

/** Without an incident, the figures are those of the whole window's failed and suspect runs. */
export interface Postmortem extends Actions {
  from: string;
  to: string;
  scope: Scope;
  incident: (Dated & { cause: Cause }) | null;
  other_incidents: Dated[];
  impact: Impact;
  budget: Budget;
  first_causes: FirstCause[];
  changes: Change[];
  dependencies: Dependency[];
  attributes: Separator[];
  curves: Curves;
  /** The queries behind the figures, with their values written in. */
  sql: Record<string, string>;
}

export interface Settings {
  policy: Policy;
  /** The share of an agent's runs that must not fail. */
  objective(agent: string): number;
}

const MOST_INCIDENTS = 8;

export async function investigate(sql: Sql, window: Range, scope: Scope, settings: Settings): Promise<Postmortem> {
  const inquiry = new Inquiry(sql, window, scope);
  const series = await loadSeries(inquiry);
  const found: { incident: Incident; edges: Edges }[] = [];
  for (const incident of series ? findIncidents(series, window).slice(0, MOST_INCIDENTS) : []) {
    const edges = await dateIncident(inquiry, incident, series?.to ?? 0);
    if (edges.last >= window.from) found.push({ incident, edges });
  }
  const [main, ...others] = found;
  const { incident, focus, ...findings } =
    main && series ? await explain(inquiry, series, main.incident) : await survey(inquiry, series);

  const shownFrom = Math.min(window.from, focus.from - (incident ? (window.to - window.from) / 8 : 0));
  const [budget, attributes, actions, curves] = await Promise.all([
    budgetOf(inquiry, focus, settings.objective),
    separators(inquiry, focus),
    actionsOf(inquiry, focus, settings.policy),
    curvesOf(inquiry, focus, { from: Math.max(shownFrom, series?.from ?? 0), to: window.to }),
  ]);
  return {
    from: iso(window.from),
    to: iso(window.to),
    scope,
    incident,
    other_incidents: others.map((other) => dated(other.incident, other.edges)),
    ...findings,
    budget,
    attributes,
    ...actions,
    curves,
    sql: inquiry.statements,
  };
}

type Findings = Pick<Postmortem, "incident" | "impact" | "first_causes" | "changes" | "dependencies"> & {
  focus: Focus;
};

async function explain(inquiry: Inquiry, series: Series, incident: Incident, notBefore = 0): Promise<Findings> {
  const { signal, agents } = incident;
  const edges = await dateIncident(inquiry, incident, series.to, notBefore);
  const focus = {
    from: edges.onset,
    // Runs end on a microsecond, and the last one must be inside.
    to: edges.recoveryRange ? edges.last + 1 : inquiry.window.to,
    agents,
    hit: signal === BAD ? conditionOf(BAD) : `(failed OR suspect OR ${conditionOf(signal)})`,
    label: labelOf(signal),
  };
  const impact = await impactOf(inquiry, focus);
  const [first_causes, changes, dependencies] = await Promise.all([
    firstCauses(inquiry, focus, impact),
    findChanges(inquiry, focus, series, impact.median_duration_ms ?? 0),
    worseDependencies(inquiry, focus),
  ]);
  const cause = conclude(leadingCause(first_causes, impact), changes, dependencies);

  // An everyday failure just before a bad release looks like its first victim.
  const changedAt = cause.change?.kind === cause.kind ? Date.parse(cause.change.first_seen) : 0;
  if (notBefore === 0 && changedAt > edges.onset) return explain(inquiry, series, incident, changedAt);
  edges.onsetRange.from = Math.max(edges.onsetRange.from, Math.min(changedAt, edges.onset));
  return { incident: { ...dated(incident, edges), cause }, focus, impact, first_causes, changes, dependencies };
}

async function survey(inquiry: Inquiry, series: Series | null): Promise<Findings> {
  const focus = { ...inquiry.window, agents: null, hit: conditionOf(BAD), label: "" };
  const impact = await impactOf(inquiry, focus);
  const [first_causes, changes] = await Promise.all([
    firstCauses(inquiry, focus, impact),
    series ? findChanges(inquiry, focus, series, 0) : [],
  ]);
  return { incident: null, focus, impact, first_causes, changes, dependencies: [] };
}

const dated = ({ signal, agents }: Incident, { onset, onsetRange, last, recoveryRange }: Edges): Dated => ({
  signal,
  agents,
  onset: iso(onset),
  onset_between: [iso(onsetRange.from), iso(onsetRange.to)],
  recovery: recoveryRange && iso(last),
  recovery_between: recoveryRange && [iso(recoveryRange.from), iso(recoveryRange.to)],
});
