import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import type { Dashboard, DashboardQuery } from "../../collector/api/schemas/dashboards.ts";
import { FiringNow } from "../alerts/firing.tsx";
import type { Alerts } from "../alerts/use-alerts.ts";
import { AttributeFilters } from "../components/attribute-filters.tsx";
import { FilterPicker } from "../components/filter-picker.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { ErrorMessage } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { IncidentBar, useIncidentMarkers } from "../incidents/chart-incidents.tsx";
import { TopProblems } from "../problems/top-problems.tsx";
import { selectedValues, selectValues } from "../state/filters.ts";
import { appLocation, currentHref, navigate } from "../state/location.ts";
import { PanelCard } from "./panel.tsx";
import type { Marker } from "./plot.ts";
import { optionsOf, queryDashboard } from "./queries.ts";

export function DashboardPage({ dashboard, alerts }: { dashboard: Dashboard; alerts?: Alerts }) {
  const timeRange = useTimeRange();
  const filters = Object.fromEntries(dashboard.variables.map((variable) => [variable.id, selectedValues(variable)]));
  const request = timeRange.range && { ...timeRange.range, filters };
  return (
    <div class="page">
      <PageHeader title={dashboard.title} note={dashboard.description}>
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      {request && (
        <div class="filters">
          {dashboard.variables.map((variable) =>
            variable.id === "where" ? (
              <AttributeFilters key={variable.id} scope={suggestionScope(request)} />
            ) : (
              <FilterPicker
                key={variable.id}
                title={variable.title}
                selected={selectedValues(variable)}
                options={(signal) => optionsOf(dashboard.id, variable.id, request, signal)}
                onChange={(names) => navigate(currentHref(selectValues(variable, names)))}
              />
            ),
          )}
        </div>
      )}
      {alerts && <FiringNow alerts={alerts} />}
      {request ? (
        <Sections dashboard={dashboard} request={request} refreshCount={timeRange.refreshCount} />
      ) : (
        <ErrorMessage error={timeRange.error} />
      )}
    </div>
  );
}

function suggestionScope({ from, to, filters = {} }: DashboardQuery): URLSearchParams {
  const chosen = Object.entries(filters).flatMap(([name, values]) => values.map((value) => [name, value]));
  return new URLSearchParams([...chosen, ["from", String(from)], ["to", String(to)], ["ended", "true"]]);
}

function Sections({
  dashboard,
  request,
  refreshCount,
}: {
  dashboard: Dashboard;
  request: DashboardQuery;
  refreshCount: number;
}) {
  const { query } = appLocation.value;
  const scope = { from: query.getAll("from"), to: query.getAll("to"), ...request.filters };
  const markers = useRequest(
    async (signal): Promise<Marker[]> => {
      const requests = dashboard.annotations.map(({ id }) =>
        queryDashboard(dashboard.id, "annotations", id, request, signal),
      );
      const rows = (await Promise.all(requests)).flatMap((reply) => reply.rows);
      return rows.map(({ time, text }) => ({ time: Date.parse(String(time)), text: String(text) }));
    },
    [scope, refreshCount],
    request.to,
  );
  const incidents = useIncidentMarkers(request, refreshCount);
  const all = useMemo(() => [...(markers.value ?? []), ...(incidents.value ?? [])], [markers.value, incidents.value]);
  const context = { dashboard: dashboard.id, request, scope, refreshCount, markers: all };

  return (
    <>
      {markers.error && (
        <ErrorMessage error={`The release markers could not be loaded. ${markers.error}`} retry={markers.retry} />
      )}
      <IncidentBar markers={incidents} />
      {dashboard.sections.map(({ title, panels }, index) => (
        <Fragment key={title}>
          <section class="panels" aria-label={title}>
            {index > 0 && <h2>{title}</h2>}
            {panels.map((panel) => (
              <PanelCard key={panel.id} panel={panel} context={context} />
            ))}
          </section>
          {index === 0 && dashboard.id === "overview" && <TopProblems {...context} />}
        </Fragment>
      ))}
    </>
  );
}
