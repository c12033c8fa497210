/**
 * Says what is wrong right now, for a page.
 *
 *     const [worst] = await ongoingIncidents(sql, { agent: "support" }, Date.now(), config.objectives);
 *     worst?.cause_text // "release 1.8.0", or null if the cause is not known
 */
import { explainFailures } from "../../diagnosis/known-trouble.ts";
import { MINUTE_MS } from "../../diagnosis/traffic.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { diagnosisSettings, findIncidents, type IncidentReport, reportIncidents } from "./incidents.ts";
import { QueryContext, type Scope } from "./query-context.ts";

/** As much again is read before it, as the baseline. */
const WINDOW_MS = 120 * MINUTE_MS;
const RECENT_MINUTES = [5, 30];
const MAX_ONGOING = 5;

/**
 * Returns the incidents that have not ended by `now`, from the worst. Their `impact` has the runs and users affected.
 * All agents of the scope's environment are read, because a provider that works for another agent is not the cause.
 */
export async function ongoingIncidents(
  sql: Sql,
  { agent, ...scope }: Scope,
  now: number,
  objectives: Parameters<typeof diagnosisSettings>[0],
): Promise<IncidentReport[]> {
  const settings = diagnosisSettings(objectives);
  const context = new QueryContext(sql, { from: now - WINDOW_MS, to: now }, scope);
  const diagnosis = await findIncidents(context, settings);
  const isInScope = (name: string) => agent === undefined || [agent].flat().includes(name);
  const incidents = diagnosis.incidents.filter(({ recoveryRange, agents }) => !recoveryRange && agents.some(isInScope));

  // A rise takes a baseline and about ten people to stand out. An alert may fire before that, or without a baseline.
  for (const minutes of RECENT_MINUTES) {
    if (incidents.some(({ symptom }) => symptom === "failures")) break;
    const failures = explainFailures(diagnosis, { from: now - minutes * MINUTE_MS, to: now }, isInScope, settings);
    if (failures) incidents.unshift({ ...failures, recoveryRange: null });
  }
  return reportIncidents(context, { ...diagnosis, incidents: incidents.slice(0, MAX_ONGOING) }, settings);
}
