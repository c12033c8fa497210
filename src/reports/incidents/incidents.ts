/**
 * Diagnoses the stored runs of a time range, and reports each incident with its cause and its impact.
 *
 *     const { incidents } = await findIncidents(new QueryContext(sql, { from, to }, { agent: "support" }), settings);
 */

import { setImmediate } from "node:timers/promises";
import { type Cause, causePhrase, REASONS, type RuledOut, type Symptom } from "../../diagnosis/cause.ts";
import { type Diagnosis, diagnose } from "../../diagnosis/diagnose.ts";
import type { Incident } from "../../diagnosis/incident.ts";
import { type DiagnosisSettings, MINUTE_MS } from "../../diagnosis/traffic.ts";
import { iso } from "../../input/time.ts";
import { customerKeyOf, type IncidentImpact, incidentImpact } from "./incident-impact.ts";
import { loadTraffic, MAX_AGENTS } from "./load-traffic.ts";
import type { QueryContext } from "./query-context.ts";
import { narrowed, periodQuery, type RunQuery } from "./run-links.ts";

/** `query` lists the runs that had it during the incident, if the list of runs has a filter for it. */
export type Candidate = Cause & { text: string; query: RunQuery | null };

/** Times are ISO 8601, in UTC, and are those at which runs ended. `collector/api/schemas/incidents.ts` has the details. */
export interface IncidentReport {
  onset: string;
  onset_between: [string, string];
  recovery: string | null;
  recovery_between: [string, string] | null;
  gradual: boolean;
  agents: string[];
  symptom: Symptom;
  other_symptoms: Symptom[];
  cause: Cause | null;
  /** A short phrase, such as "release 1.8.0". */
  cause_text: string | null;
  cause_query: RunQuery | null;
  candidates: Candidate[];
  ruled_out: (Candidate &
    Pick<RuledOut, "reason"> & { explanation: string; control: { runs: number; affected: number } | null })[];
  component: Candidate | null;
  label: string;
  error: string;
  rate: number | null;
  usual_rate: number | null;
  factor: number | null;
  impact: IncidentImpact;
}

/** The parts of the config file's `objectives` that a diagnosis uses. */
interface Objectives extends Record<"success" | "latency_seconds" | "latency_share" | "silence_minutes", number> {
  agents: Record<string, Partial<Record<"success" | "latency_seconds" | "latency_share", number>>>;
}

export function diagnosisSettings(objectives: Objectives): DiagnosisSettings {
  const agents = new Map(Object.entries(objectives.agents));
  return {
    silenceMs: objectives.silence_minutes * MINUTE_MS,
    objective: (agent) => ({
      success: agents.get(agent)?.success ?? objectives.success,
      latencyMs: 1000 * (agents.get(agent)?.latency_seconds ?? objectives.latency_seconds),
      latencyShare: agents.get(agent)?.latency_share ?? objectives.latency_share,
    }),
  };
}

export const MAX_INCIDENTS = 20;

/** Diagnoses the context's range, and keeps the incidents that reach into its window. */
export async function findIncidents(context: QueryContext, settings: DiagnosisSettings): Promise<Diagnosis> {
  const traffic = await loadTraffic(context);
  const diagnosis = await diagnose(traffic, settings, setImmediate);
  const incidents = diagnosis.incidents.filter(({ to, recoveryRange }) => !recoveryRange || to >= context.window.from);
  const isComplete = diagnosis.isComplete && incidents.length <= MAX_INCIDENTS && traffic.volumes.length < MAX_AGENTS;
  return { ...diagnosis, incidents: incidents.slice(0, MAX_INCIDENTS), isComplete };
}

/** Incidents are counted one after another, so that a report leaves room for other people's queries. */
export async function reportIncidents(
  context: QueryContext,
  { incidents, dataset }: Pick<Diagnosis, "incidents" | "dataset">,
  settings: DiagnosisSettings,
  customerKey = customerKeyOf(dataset),
): Promise<IncidentReport[]> {
  const reports: IncidentReport[] = [];
  for (const incident of incidents) {
    const period = periodQuery(context.scope, {
      from: incident.from,
      to: incident.recoveryRange ? incident.to : context.window.to,
    });
    const sqlName = reports.length === 0 && incident.symptom !== "silence" ? "affected" : "";
    reports.push({
      ...describeIncident(incident, period),
      impact: await incidentImpact(context, incident, period, customerKey, settings, sqlName),
    });
  }
  return reports;
}

export function describeIncident(incident: Incident, period: RunQuery): Omit<IncidentReport, "impact"> {
  const { from, to, onsetRange, recoveryRange, agents, cause, component, signal, rate } = incident;
  const candidate = ({ kind, subject }: Cause, query: RunQuery = { ...period, agent: agents }): Candidate => ({
    ...{ kind, subject, text: causePhrase({ kind, subject }) },
    query: narrowed(query, { kind, subject }),
  });
  return {
    onset: iso(from),
    onset_between: [iso(onsetRange.from), iso(onsetRange.to)],
    recovery: recoveryRange && iso(to),
    recovery_between: recoveryRange && [iso(recoveryRange.from), iso(recoveryRange.to)],
    gradual: incident.isGradual,
    agents,
    symptom: incident.symptom,
    other_symptoms: incident.otherSymptoms,
    cause,
    cause_text: cause && causePhrase(cause),
    cause_query: cause && candidate(cause).query,
    candidates: incident.candidates.map((each) => candidate(each)),
    ruled_out: incident.ruledOut.map(({ reason, control, ...each }) => ({
      ...candidate(each, period),
      reason,
      explanation: REASONS[reason],
      control: control && { runs: control.runs, affected: control.hits },
    })),
    component: component && candidate(component),
    label: signal?.label ?? "",
    error: signal?.error ?? "",
    rate: rate?.now ?? null,
    usual_rate: incident.hasBaseline ? (rate?.usual ?? null) : null,
    factor: incident.factor,
  };
}
