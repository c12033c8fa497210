import type { Dashboard, QueryRequest } from "../../dashboards/definition.ts";
import { FiringNow } from "../alerts/firing.tsx";
import type { Alerts } from "../alerts/use-alerts.ts";
import { Picker } from "../components/filter-picker.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Failure } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { choose, chosenFor, usePeriod } from "../hooks/use-time-range.ts";
import { go, here, place } from "../state/location.ts";
import { PanelCard } from "./panel.tsx";
import type { Marker } from "./plot.ts";
import { ask, optionsOf } from "./queries.ts";

export function DashboardPage({ dashboard, alerts }: { dashboard: Dashboard; alerts?: Alerts }) {
  const period = usePeriod();
  const filters = Object.fromEntries(dashboard.variables.map((variable) => [variable.id, chosenFor(variable)]));
  const request = period.range && { ...period.range, filters };
  return (
    <div class="page">
      <PageHeader title={dashboard.title} note={dashboard.description}>
        <RangePicker period={period} />
      </PageHeader>
      {request && (
        <div class="filters">
          {dashboard.variables.map((variable) => (
            <Picker
              key={variable.id}
              title={variable.title}
              chosen={chosenFor(variable)}
              options={(signal) => optionsOf(dashboard.id, variable.id, request, signal)}
              onChange={(names) => go(here(choose(variable, names)))}
            />
          ))}
        </div>
      )}
      {alerts && <FiringNow alerts={alerts} />}
      {request ? (
        <Sections dashboard={dashboard} request={request} presses={period.presses} />
      ) : (
        <Failure of={period} />
      )}
    </div>
  );
}

function Sections({ dashboard, request, presses }: { dashboard: Dashboard; request: QueryRequest; presses: number }) {
  const { query } = place.value;
  const scope = { from: query.getAll("from"), to: query.getAll("to"), ...request.filters };
  const markers = useRequest(
    async (signal): Promise<Marker[]> => {
      const asked = dashboard.annotations.map(({ id }) => ask(dashboard.id, "annotations", id, request, signal));
      const rows = (await Promise.all(asked)).flatMap((reply) => reply.rows);
      return rows.map(({ time, text }) => ({ time: Date.parse(String(time)), text: String(text) }));
    },
    [scope, presses],
    request.to,
  );
  const context = { dashboard: dashboard.id, request, scope, presses, markers: markers.value };

  return (
    <>
      {markers.error && <Failure of={{ ...markers, error: `Releases cannot be marked. ${markers.error}` }} />}
      {dashboard.sections.map(({ title, panels }, index) => (
        <section key={title} class="panels" aria-label={title}>
          {index > 0 && <h2>{title}</h2>}
          {panels.map((panel) => (
            <PanelCard key={panel.id} panel={panel} context={context} />
          ))}
        </section>
      ))}
    </>
  );
}
