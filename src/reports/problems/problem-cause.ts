/** Asks the diagnosis why one problem's runs have it. */
import { contextOf } from "../../diagnosis/diagnose.ts";
import { explainRuns } from "../../diagnosis/known-trouble.ts";
import type { DiagnosisSettings } from "../../diagnosis/traffic.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { describeIncident, type IncidentReport } from "../incidents/incidents.ts";
import { loadTraffic } from "../incidents/load-traffic.ts";
import { QueryContext, type Scope } from "../incidents/query-context.ts";
import { periodQuery } from "../incidents/run-links.ts";
import type { ProblemDetail } from "./problem-detail.ts";

export interface ProblemCause
  extends Pick<IncidentReport, "cause" | "cause_text" | "cause_query" | "candidates" | "ruled_out"> {
  /** When the problem became more common, and when that ended. Both are null if it has been there all the time. */
  onset: string | null;
  recovery: string | null;
}

/** Returns null if too few people have had the problem to say anything. */
export async function problemCause(
  sql: Sql,
  { problem, range }: ProblemDetail,
  { environment, service, agent, source, where }: Scope,
  settings: DiagnosisSettings,
): Promise<ProblemCause | null> {
  // A filter on a release or a model is dropped, because that may be the cause and needs the other runs to compare with.
  const scope = { environment, service, agent, source, where };
  const context = new QueryContext(
    sql,
    { from: Date.parse(range.from), to: Math.min(Date.parse(range.to), Date.now()) },
    scope,
  );
  context.bind({ problem: problem.problem_id });
  const traffic = await loadTraffic(context, "has(problem_ids, {problem:String})");
  const incident = explainRuns(contextOf(traffic), problem.label, ({ isChosen }) => isChosen === true, settings);
  if (!incident) return null;
  const { cause, cause_text, cause_query, candidates, ruled_out, onset, recovery } = describeIncident(
    incident,
    periodQuery(scope, incident),
  );
  return {
    cause,
    cause_text,
    cause_query,
    candidates,
    ruled_out,
    onset: incident.hasBaseline ? onset : null,
    recovery,
  };
}
