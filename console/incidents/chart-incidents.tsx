/** Incidents on a dashboard: the marks for its charts, and the question that a drag over one of them leads to. */
import type { Range } from "../../src/input/time.ts";
import type { Marker } from "../dashboard/plot.ts";
import { type RequestState, useRequest } from "../hooks/use-request.ts";
import { appLocation } from "../state/location.ts";
import { headline, incidentParameters, incidentsHref, loadMarkers } from "./use-incidents.ts";

/** A diagnosis costs more than a panel, so it is repeated less often, and a long range waits until it is asked for. */
const REFRESH_MS = 300_000;
const MAX_RANGE_MS = 8 * 86_400_000;

export function useIncidentMarkers(range: Range, refreshCount: number): RequestState<Marker[] | undefined> {
  const { query } = appLocation.value;
  return useRequest(
    async (signal) => {
      if (range.to - range.from > MAX_RANGE_MS) return undefined;
      const { markers, to } = await loadMarkers(range, signal);
      return markers.map((incident) => ({
        time: Date.parse(incident.onset),
        until: incident.recovery ? Date.parse(incident.recovery) : Date.parse(to) + REFRESH_MS,
        text: headline(incident),
      }));
    },
    [query.get("from"), query.get("to"), String(incidentParameters({ from: 0, to: 0 })), refreshCount],
    Math.floor(range.to / REFRESH_MS),
  );
}

/** After a drag the range is fixed. The bar then stays in view, because the chart may be far down the page. */
export function IncidentBar({ markers: { value, error, loading } }: { markers: RequestState<Marker[] | undefined> }) {
  const isFixed = (appLocation.value.query.get("to") ?? "now") !== "now";
  const found = value?.length ?? 0;
  const status =
    loading && !value
      ? "Looking for incidents…"
      : error
        ? `Incidents could not be loaded. ${error}`
        : !value
          ? "Incidents are not marked on a range this long."
          : found === 0
            ? "No incident was found in this range."
            : `${found === 1 ? "One incident is" : `${found} incidents are`} shaded on the charts.`;
  return (
    <p class={isFixed ? "incident-bar fixed" : "incident-bar"}>
      <span class="faint">
        {status} {!isFixed && "Drag over a chart to look at a part of it."}
      </span>
      <a href={incidentsHref({})}>{isFixed ? "What was different about this time?" : "Open the incidents"}</a>
    </p>
  );
}
