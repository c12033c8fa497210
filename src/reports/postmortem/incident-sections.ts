/** What the report says about each incident: its cause or its candidates, what was ruled out, and whom it hit. */
import { type Cause, causeWords } from "../../diagnosis/cause.ts";
import { controlSentence, SYMPTOM_NAMES, sizeSentence } from "../../diagnosis/wording.ts";
import { type Block, joined, paragraph, stored, type Text, table, words } from "../document/document.ts";
import { count, formatDuration, percent, plural } from "../document/numbers.ts";
import type { ObjectiveImpact } from "../incidents/incident-impact.ts";
import type { IncidentReport } from "../incidents/incidents.ts";

export type TimeFormatter = (time: string) => string;

const MAX_ROWS = 10;

export function causeText(cause: Cause): Text {
  const [own, name] = causeWords(cause);
  return name === "" ? own : words`${own} ${stored(name)}`;
}

export const agentsText = ({ agents }: Pick<IncidentReport, "agents">): Text =>
  agents.length > 5 ? plural(agents.length, "agent") : joined(agents.map(stored));

export const incidentTitle = (incident: IncidentReport): Text =>
  words`${SYMPTOM_NAMES[incident.symptom].toLowerCase()} of ${agentsText(incident)}, ${incident.cause ? words`from ${causeText(incident.cause)}` : "with no known cause"}`;

export function causeSentence({
  cause,
  candidates,
  component,
}: Pick<IncidentReport, "cause" | "candidates"> & Partial<Pick<IncidentReport, "component">>): Text {
  if (cause) return words`Likely cause: ${causeText(cause)}.`;
  if (candidates.length > 1)
    return words`The cause is not known. The data cannot tell these apart: ${joined(candidates.map(causeText), "; ")}.`;
  if (candidates[0])
    return words`The cause is not known. It may be ${causeText(candidates[0])}, but too few runs show it.`;
  const where = component ? words` It showed at the ${causeText(component)}.` : "";
  return words`The cause is not known: no change, attribute, provider, tool or dependency explains the affected runs.${where}`;
}

export function courseOf(incident: IncidentReport, to: string, at: TimeFormatter): Block {
  const { onset, recovery, symptom, other_symptoms, gradual } = incident;
  const length = formatDuration(Date.parse(recovery ?? to) - Date.parse(onset));
  const until = recovery ? ` to ${at(recovery)}` : `, with no recovery seen by ${at(to)}`;
  const symptoms = [symptom, ...other_symptoms].map((each) => SYMPTOM_NAMES[each].toLowerCase()).join(" and ");
  const growth = gradual ? " It grew gradually, so its onset is less certain." : "";
  return paragraph(
    words`From ${at(onset)}${until} (${length}), ${agentsText(incident)} had ${symptoms}. ${sizeSentence(incident, percent)}${growth}`,
  );
}

export const ruledOutTable = ({ ruled_out }: Pick<IncidentReport, "ruled_out">): Block[] =>
  table(
    ["ruled out", "why"],
    ruled_out.map((each) => [
      causeText(each),
      `${each.explanation}. ${controlSentence(each.reason, each.control)}`.trim(),
    ]),
    MAX_ROWS,
  );

export function impactTables({ impact, symptom }: IncidentReport): Block[] {
  if (symptom === "silence") return [];
  const burn = ({ burn_rate }: ObjectiveImpact) => burn_rate?.toFixed(1) ?? "unknown";
  const objectives = impact.agents.flatMap(({ agent, success, latency }) => [
    [stored(agent), `${percent(success.objective)} do not fail`, percent(success.achieved), burn(success)],
    [
      stored(agent),
      `${percent(latency.objective)} end within ${formatDuration(latency.limit_ms)}`,
      percent(latency.achieved),
      burn(latency),
    ],
  ]);
  const customers = impact.customers
    .slice(0, MAX_ROWS)
    .map(({ customer, affected_runs, runs, users }) => [
      stored(customer),
      `${count(affected_runs)} of ${count(runs)}`,
      users === null ? "unknown" : count(users),
    ]);
  const more = impact.affected_customers - customers.length;
  return [
    ...table(["agent", "objective", "during the incident", "burn rate"], objectives),
    ...(customers.length > 0 ? [paragraph(words`Customers, by ${stored(impact.customer_key ?? "")}:`)] : []),
    ...table(["customer", "affected runs", "users"], customers),
    ...(more > 0 ? [paragraph(`And ${count(more)} more.`)] : []),
  ];
}
