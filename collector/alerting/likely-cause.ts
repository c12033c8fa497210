/** Matches alerts with the incidents that the diagnosis finds. */
import type { Objectives } from "../../dashboards/settings.ts";
import type { Symptom } from "../../src/diagnosis/cause.ts";
import type { IncidentReport } from "../../src/reports/incidents/incidents.ts";
import { ongoingIncidents } from "../../src/reports/incidents/ongoing.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { Episode, Explanation } from "./alert-set.ts";
import type { Labels } from "./labels.ts";

/** The rules about a sudden change. The diagnosis reads hours, so it says nothing about a rule that looks back for days. */
const SYMPTOMS = new Map<string, Symptom>([
  ["success-burn-fast", "failures"],
  ["capacity-errors", "failures"],
  ["quota-exhausted", "failures"],
  ["capacity-absorbed", "absorbed"],
  ["latency-burn-fast", "latency"],
  ["cost-spike", "cost"],
  ["cost-per-run", "cost"],
  ["cache-collapse", "cost"],
  ["agent-silent", "silence"],
]);

/** An alert without an agent is about a model, and takes no cause from an incident that has nothing to do with it. */
function isAbout({ agent, provider, requested_model }: Labels, { agents, cause, component }: IncidentReport): boolean {
  if (!provider && !requested_model) return agents.includes(agent ?? "");
  const isNamed = (each: typeof cause) => each && [provider, requested_model].includes(each.subject);
  return Boolean(isNamed(cause) || isNamed(component));
}

export function explanationFrom(
  incidents: IncidentReport[],
  labels: Labels,
): Pick<Explanation, "likelyCause" | "incident"> | undefined {
  const symptom = SYMPTOMS.get(labels.alertname ?? "");
  const related = incidents.filter((incident) => isAbout(labels, incident));
  const found =
    related.find((incident) => incident.symptom === symptom) ??
    related.find(({ other_symptoms }) => other_symptoms.some((each) => each === symptom));
  if (!found) return undefined;

  const ofAgent = found.impact.agents.find(({ agent }) => agent === labels.agent);
  const { affected_runs: runs, users, query } = ofAgent ?? found.impact;
  const achieved = symptom === "failures" ? ofAgent?.success.achieved : undefined;
  return {
    likelyCause: found.cause_text ?? undefined,
    incident: {
      onset: Date.parse(found.onset),
      isOnsetKnown: found.rate === null || found.usual_rate !== null,
      failedShare: typeof achieved === "number" ? 1 - achieved : undefined,
      impact: query && runs > 0 ? { runs, users: users ?? 0, query } : undefined,
    },
  };
}

/** One diagnosis serves all the alerts of an environment. */
export async function findLikelyCauses(
  episodes: Episode[],
  sql: Sql,
  objectives: Objectives,
  now: number,
): Promise<void> {
  const diagnosed = episodes.filter(({ labels }) => SYMPTOMS.has(labels.alertname ?? ""));
  for (const environment of new Set(diagnosed.map(({ labels }) => labels.environment))) {
    const own = diagnosed.filter(({ labels }) => labels.environment === environment);
    const agents = own.flatMap(({ labels }) => labels.agent ?? []);
    const scope = {
      source: "live",
      environment: environment ?? "",
      agent: agents.length === own.length ? agents : undefined,
    };
    const incidents = await ongoingIncidents(sql, scope, now, objectives);
    for (const episode of own) {
      const { likelyCause, incident } = explanationFrom(incidents, episode.labels) ?? {};
      // Hours into an incident, the healthy time that showed its cause is no longer read.
      episode.explanation = {
        ...episode.explanation,
        incident,
        likelyCause: likelyCause ?? episode.explanation?.likelyCause,
      };
    }
  }
}
