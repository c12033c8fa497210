/**
 * Finds the incident in a window of time, and what the stored runs say about it.
 *
 *     await investigate(sql, { from, to }, { agent: "support" }, { policy, objective: () => 0.99 })
 */
import type { Policy } from "../../detectors/policy.ts";
import type { Range } from "../../input/time.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { type CorrelatedAttribute, correlatedAttributes } from "./attributes.ts";
import type { ChangePoints } from "./change-points.ts";
import { type Change, findChanges } from "./changes.ts";
import { type ChartData, chartDataOf } from "./chart-data.ts";
import { type Dependency, worseDependencies } from "./dependencies.ts";
import { type FirstCause, firstCauses, leadingCause } from "./first-causes.ts";
import { type Budget, budgetOf, type Impact, impactOf } from "./impact.ts";
import { findIncidents, type Incident, locateIncident } from "./incidents.ts";
import { type Cause, likelyCause } from "./likely-cause.ts";
import { iso, QueryContext, type RunSelection, type Scope } from "./query-context.ts";
import { loadSeries, type Series } from "./series.ts";
import { type SideEffects, sideEffectsOf } from "./side-effects.ts";
import { conditionOf, FAILED_OR_SUSPECT, labelOf } from "./signals.ts";

/** Times are ISO 8601, in UTC, and are those at which runs ended. */
export interface IncidentSummary {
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
export interface Postmortem extends SideEffects {
  from: string;
  to: string;
  scope: Scope;
  incident: (IncidentSummary & { cause: Cause }) | null;
  other_incidents: IncidentSummary[];
  impact: Impact;
  budget: Budget;
  first_causes: FirstCause[];
  changes: Change[];
  dependencies: Dependency[];
  attributes: CorrelatedAttribute[];
  curves: ChartData;
  /** The queries behind the figures, with their values written in. */
  sql: Record<string, string>;
}

export interface Settings {
  policy: Policy;
  /** The share of an agent's runs that must not fail. */
  objective(agent: string): number;
}

const MAX_INCIDENTS = 8;

export async function investigate(sql: Sql, window: Range, scope: Scope, settings: Settings): Promise<Postmortem> {
  const context = new QueryContext(sql, window, scope);
  const series = await loadSeries(context);
  const found: { incident: Incident; changePoints: ChangePoints }[] = [];
  for (const incident of series ? findIncidents(series, window).slice(0, MAX_INCIDENTS) : []) {
    const changePoints = await locateIncident(context, incident, series?.to ?? 0);
    if (changePoints.last >= window.from) found.push({ incident, changePoints });
  }
  const [main, ...others] = found;
  const { incident, selection, ...analysis } =
    main && series ? await describeIncident(context, series, main.incident) : await describeWindow(context, series);

  const shownFrom = Math.min(window.from, selection.from - (incident ? (window.to - window.from) / 8 : 0));
  const [budget, attributes, sideEffects, curves] = await Promise.all([
    budgetOf(context, selection, settings.objective),
    correlatedAttributes(context, selection),
    sideEffectsOf(context, selection, settings.policy),
    chartDataOf(context, selection, { from: Math.max(shownFrom, series?.from ?? 0), to: window.to }),
  ]);
  return {
    from: iso(window.from),
    to: iso(window.to),
    scope,
    incident,
    other_incidents: others.map((other) => summariseIncident(other.incident, other.changePoints)),
    ...analysis,
    budget,
    attributes,
    ...sideEffects,
    curves,
    sql: context.statements,
  };
}

type Analysis = Pick<Postmortem, "incident" | "impact" | "first_causes" | "changes" | "dependencies"> & {
  selection: RunSelection;
};

async function describeIncident(
  context: QueryContext,
  series: Series,
  incident: Incident,
  notBefore = 0,
): Promise<Analysis> {
  const { signal, agents } = incident;
  const changePoints = await locateIncident(context, incident, series.to, notBefore);
  const selection = {
    from: changePoints.onset,
    // End times have microseconds, so one millisecond is added to include the last run.
    to: changePoints.recoveryRange ? changePoints.last + 1 : context.window.to,
    agents,
    hit:
      signal === FAILED_OR_SUSPECT ? conditionOf(FAILED_OR_SUSPECT) : `(failed OR suspect OR ${conditionOf(signal)})`,
    label: labelOf(signal),
  };
  const impact = await impactOf(context, selection);
  const [first_causes, changes, dependencies] = await Promise.all([
    firstCauses(context, selection, impact),
    findChanges(context, selection, series, impact.median_duration_ms ?? 0),
    worseDependencies(context, selection),
  ]);
  const cause = likelyCause(leadingCause(first_causes, impact), changes, dependencies);

  // An ordinary failure just before a bad release can look like the onset, so the search is repeated from the release
  // on.
  const changedAt = cause.change?.kind === cause.kind ? Date.parse(cause.change.first_seen) : 0;
  if (notBefore === 0 && changedAt > changePoints.onset) return describeIncident(context, series, incident, changedAt);
  changePoints.onsetRange.from = Math.max(changePoints.onsetRange.from, Math.min(changedAt, changePoints.onset));
  return {
    incident: { ...summariseIncident(incident, changePoints), cause },
    selection,
    impact,
    first_causes,
    changes,
    dependencies,
  };
}

async function describeWindow(context: QueryContext, series: Series | null): Promise<Analysis> {
  const selection = { ...context.window, agents: null, hit: conditionOf(FAILED_OR_SUSPECT), label: "" };
  const impact = await impactOf(context, selection);
  const [first_causes, changes] = await Promise.all([
    firstCauses(context, selection, impact),
    series ? findChanges(context, selection, series, 0) : [],
  ]);
  return { incident: null, selection, impact, first_causes, changes, dependencies: [] };
}

const summariseIncident = (
  { signal, agents }: Incident,
  { onset, onsetRange, last, recoveryRange }: ChangePoints,
): IncidentSummary => ({
  signal,
  agents,
  onset: iso(onset),
  onset_between: [iso(onsetRange.from), iso(onsetRange.to)],
  recovery: recoveryRange && iso(last),
  recovery_between: recoveryRange && [iso(recoveryRange.from), iso(recoveryRange.to)],
});
