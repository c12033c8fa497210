import type { IncidentList, IncidentMarkers, IncidentReport } from "../../collector/api/schemas/incidents.ts";
import { SYMPTOM_NAMES } from "../../src/diagnosis/wording.ts";
import type { Range } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { appLocation, hrefOf, type QueryChanges } from "../state/location.ts";

/** A model or a release can be the cause, and its runs must be compared with the others, so neither narrows a diagnosis. */
export const SCOPE_FILTERS = ["environment", "service", "agent", "source", "where"];

/** The URL's filters and a fixed time range, as parameters for the API. */
export function incidentParameters({ from, to }: Range): URLSearchParams {
  const scope = [...appLocation.value.query].filter(([name]) => SCOPE_FILTERS.includes(name));
  return new URLSearchParams([...scope, ["from", `${Math.round(from)}`], ["to", `${Math.round(to)}`]]);
}

export const loadIncidents = (range: Range, signal: AbortSignal): Promise<IncidentList> =>
  get(`incidents?${incidentParameters(range)}`, signal);

export const loadMarkers = (range: Range, signal: AbortSignal): Promise<IncidentMarkers> =>
  get(`incidents/markers?${incidentParameters(range)}`, signal);

/** The Incidents page, with the filters of the current page. */
export function incidentsHref(changes: QueryChanges, path = "/incidents"): string {
  const { query } = appLocation.value;
  const kept = Object.fromEntries(["from", "to", ...SCOPE_FILTERS].map((name) => [name, query.getAll(name)]));
  return hrefOf(path, { ...kept, ...changes });
}

export const headline = ({ symptom, cause_text }: Pick<IncidentReport, "symptom" | "cause_text">): string =>
  `${SYMPTOM_NAMES[symptom]}: ${cause_text ?? "cause not known"}`;
