/**
 * Explains the incidents in a window of time, and analyses one of them in depth.
 *
 *     await investigate(sql, { from, to }, { agent: "support" }, { policy, ...diagnosisSettings(objectives) })
 */

import type { Policy } from "../../detectors/policy.ts";
import { isSameCause } from "../../diagnosis/cause.ts";
import { differencesOf } from "../../diagnosis/differences.ts";
import { isDuring } from "../../diagnosis/evidence.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import { isHit } from "../../diagnosis/signals.ts";
import { partition, type Run } from "../../diagnosis/slices.ts";
import type { DiagnosisSettings } from "../../diagnosis/traffic.ts";
import type { Range } from "../../input/time.ts";
import { iso } from "../../input/time.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { findIncidents, type IncidentReport, reportIncidents } from "../incidents/incidents.ts";
import { type PostmortemRuns, QueryContext, type Scope } from "../incidents/query-context.ts";
import { surgeSource } from "../incidents/run-links.ts";
import { type Change, listChanges } from "./changes.ts";
import { type ChartData, chartDataOf } from "./chart-data.ts";
import { type Dependency, worseDependencies } from "./dependencies.ts";
import { type FirstCause, firstCauses, leadingCause } from "./first-causes.ts";
import { type Budget, budgetOf, type Impact, impactOf } from "./impact.ts";
import {
  type Cause,
  type CorrelatedAttribute,
  correlatedAttribute,
  type IncidentSummary,
  keepAttributesQuery,
  releasedCause,
  summariseIncident,
} from "./main-incident.ts";
import { type SideEffects, sideEffectsOf } from "./side-effects.ts";
import { affectedCondition, IS_BAD } from "./signals.ts";

/** The figures are those of `incident`. Without one, they are those of the whole window's failed and suspect runs. */
export interface Postmortem extends SideEffects {
  from: string;
  to: string;
  scope: Scope;
  /** The one that is analysed in depth comes first. */
  incidents: IncidentReport[];
  /** False if the window has more agents or incidents than one diagnosis covers. */
  complete: boolean;
  /** A stop in traffic has no runs to analyse, so it is only in `incidents`. */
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

export interface Settings extends DiagnosisSettings {
  policy: Policy;
  /** The attribute that names a customer. */
  customerKey?: string;
  /** Analyses the incident that began nearest to this time, instead of the worst. */
  onset?: number;
}

export async function investigate(sql: Sql, window: Range, scope: Scope, settings: Settings): Promise<Postmortem> {
  const context = new QueryContext(sql, window, scope);
  const diagnosis = await findIncidents(context, settings);
  const { onset } = settings;
  const distance = ({ from, symptom }: Incident) =>
    onset === undefined ? Number(symptom === "silence") : Math.abs(from - onset);
  diagnosis.incidents.sort((a, b) => distance(a) - distance(b));
  const main = diagnosis.incidents[0]?.symptom === "silence" ? undefined : diagnosis.incidents[0];
  const incidents = await reportIncidents(context, diagnosis, settings, settings.customerKey);

  const selection: PostmortemRuns = main
    ? {
        from: main.from,
        // End times have microseconds, so one millisecond is added to include the last run.
        to: main.recoveryRange ? main.to + 1 : window.to,
        agents: main.agents,
        hit: affectedCondition(context, main),
        label: main.signal?.label ?? "",
      }
    : { ...window, agents: null, hit: IS_BAD, label: "" };
  const impact = await impactOf(context, selection);
  const shownFrom = Math.min(window.from, selection.from - (main ? (window.to - window.from) / 8 : 0));
  const { runs } = diagnosis.dataset;
  const [first_causes, dependencies, budget, sideEffects, curves, changes] = await Promise.all([
    firstCauses(context, selection, impact),
    main ? worseDependencies(context, selection) : [],
    budgetOf(context, selection, (agent) => settings.objective(agent).success),
    sideEffectsOf(context, selection, settings.policy),
    chartDataOf(context, selection, { from: Math.max(shownFrom, runs[0]?.endedAt ?? 0), to: window.to }),
    listChanges(context, selection, diagnosis.changes, main),
  ]);

  const source = main && surgeSource(main);
  const isAffected = (run: Run) =>
    source
      ? run.slices.some((slice) => isSameCause(slice, source))
      : run.failed || (main?.signal !== undefined && isHit(main.signal, run));
  const [affected, healthy] = partition(
    runs.filter(({ agent }) => selection.agents?.includes(agent) ?? true),
    isAffected,
  );
  const attributes = differencesOf(
    affected.filter((run) => isDuring(run, selection)),
    healthy,
  ).map(correlatedAttribute);
  keepAttributesQuery(context, selection, attributes);
  // `sql.onset` is a released key, and the onset is now fitted to the runs of `series`.
  const { series } = context.statements;
  return {
    from: iso(window.from),
    to: iso(window.to),
    scope,
    incidents,
    complete: diagnosis.isComplete,
    incident: main
      ? { ...summariseIncident(main), cause: releasedCause(main, leadingCause(first_causes, impact), changes, runs) }
      : null,
    other_incidents: diagnosis.incidents
      .filter((each) => each !== main && each.symptom !== "silence")
      .map(summariseIncident),
    impact,
    first_causes,
    changes,
    dependencies,
    budget,
    attributes,
    ...sideEffects,
    curves,
    sql: { ...context.statements, ...(main && series && { onset: series }) },
  };
}
