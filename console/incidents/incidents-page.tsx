import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { IncidentReport } from "../../collector/api/schemas/incidents.ts";
import { AttributeFilters } from "../components/attribute-filters.tsx";
import { FilterPicker } from "../components/filter-picker.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { optionsOf } from "../dashboard/queries.ts";
import { plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation, currentHref, navigate } from "../state/location.ts";
import { Comparison } from "./comparison.tsx";
import { IncidentCard } from "./incident-card.tsx";
import { incidentParameters, incidentsHref, loadIncidents, SCOPE_FILTERS } from "./use-incidents.ts";

/** With fewer runs than this, only an almost total failure is statistically significant. */
const FEW_RUNS = 30;

const ongoingFirst = (a: IncidentReport, b: IncidentReport): number => Number(!b.recovery) - Number(!a.recovery);

export function IncidentsPage({ overview }: { overview: Dashboard }) {
  const timeRange = useTimeRange({ autoRefresh: false });
  const { range } = timeRange;
  const { query } = appLocation.value;
  const list = useRequest(
    async (signal) => range && loadIncidents(range, signal),
    [range && String(incidentParameters(range)), timeRange.refreshCount],
  );
  const { value } = list;
  const runs = value?.comparison.during.runs ?? 0;

  return (
    <div class="page">
      <PageHeader title="Incidents" note={value && `${plural(value.incidents.length, "incident")} found`}>
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      {range ? (
        <div class="filters">
          {overview.variables
            .filter(({ id }) => SCOPE_FILTERS.includes(id) && id !== "where")
            .map(({ id, title }) => (
              <FilterPicker
                key={id}
                title={title}
                selected={query.getAll(id)}
                options={(signal) => optionsOf(overview.id, id, range, signal)}
                onChange={(names) => navigate(currentHref({ [id]: names }))}
              />
            ))}
          <AttributeFilters scope={incidentParameters(range)} />
        </div>
      ) : (
        <ErrorMessage error={timeRange.error} />
      )}
      {list.error ? <ErrorMessage {...list} /> : !value && range && <Loading />}
      {value && (
        <div class="incidents" aria-busy={list.loading}>
          {value.incidents.toSorted(ongoingFirst).map((incident) => (
            <IncidentCard
              key={`${incident.onset} ${incident.symptom} ${incident.agents}`}
              incident={incident}
              end={value.to}
              reportHref={incidentsHref({ from: value.from, to: value.to, onset: incident.onset }, "/incidents/report")}
            />
          ))}
          {value.incidents.length === 0 && (
            <div class="card">
              <Empty>
                {runs === 0
                  ? "No run ended in this time range, so nothing is known about it."
                  : runs < FEW_RUNS
                    ? "No incident was found, but there are too few runs to detect anything but a severe one."
                    : "No incident was found. A fault that hit only a few people would not stand out."}
              </Empty>
            </div>
          )}
          {!value.complete && (
            <p class="faint">There may be more incidents. Choose a shorter time range or an agent.</p>
          )}
          <Comparison {...value.comparison} />
        </div>
      )}
    </div>
  );
}
