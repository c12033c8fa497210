/** The names that the field `signal` gives an incident: a label, or one of the three below, which no label can equal. */
import type { Incident } from "../../diagnosis/incident.ts";
import { splitWhere } from "../../runs/attribute-filter.ts";
import type { QueryContext } from "../incidents/query-context.ts";
import { surgeSource } from "../incidents/run-links.ts";

export const FAILED_OR_SUSPECT = "failed or suspect";
export const IS_BAD = "(failed OR suspect)";

export function signalName({ signal, symptom }: Incident): string {
  if (symptom === "latency") return "unusually slow";
  return symptom === "cost" ? "unusually costly" : signal?.label || FAILED_OR_SUSPECT;
}

/** The SQL condition for the runs that failed, were suspect or had the incident's signal, or for those of a surge. */
export function affectedCondition(context: QueryContext, incident: Incident): string {
  const { signal } = incident;
  const source = surgeSource(incident);
  if (source) {
    const [key, value] = splitWhere(source.subject);
    context.bind({ surge_key: key, surge_value: value });
    return `(${key === "user.id" ? "user_id" : "attributes[{surge_key:String}]"} = {surge_value:String})`;
  }
  if (!signal || signal.kind === "failure") return IS_BAD;
  if (signal.kind === "finding") return "(failed OR suspect OR has(labels, {label:String}))";
  context.bind({ limited: [...signal.limits.keys()], limits: [...signal.limits.values()] });
  const figure = signal.kind === "latency" ? "duration_ms - waiting_ms" : "cost_usd";
  const limit = "nullIf({limits:Array(Float64)}[indexOf({limited:Array(String)}, agent)], 0)";
  return `(failed OR suspect OR ifNull(${figure} > ${limit}, false))`;
}
