import type { DashboardQuery, Panel } from "../../collector/api/schemas/dashboards.ts";
import { Icon } from "../components/icon.tsx";
import { Popover } from "../components/popover.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { hrefOf, type QueryChanges } from "../state/location.ts";
import { type HrefFor, linkHref } from "./links.ts";
import type { Marker } from "./plot.ts";
import { queryDashboard } from "./queries.ts";
import type { PanelData } from "./series.ts";
import { Bars, Stat } from "./stat-and-bars.tsx";
import { PanelTable } from "./table.tsx";
import { TimeChart } from "./time-chart.tsx";

export interface PanelContext {
  dashboard: string;
  request: DashboardQuery;
  /** The time range and filters as query parameters, for links. */
  scope: QueryChanges;
  refreshCount: number;
  markers: Marker[] | undefined;
}

/** Finer buckets would be too thin to click, and a rate over a handful of runs is mostly noise. */
const BUCKETS_PER_COLUMN = 6;
const MIN_BUCKETS = 64;

export function PanelCard({ panel, context }: { panel: Panel; context: PanelContext }) {
  const { dashboard, scope, refreshCount } = context;
  const request = { ...context.request, buckets: Math.max(MIN_BUCKETS, panel.width * BUCKETS_PER_COLUMN) };
  const query = useRequest(
    async (signal): Promise<PanelData> => ({
      ...request,
      ...(await queryDashboard(dashboard, "panels", panel.id, request, signal)),
    }),
    [scope, refreshCount],
    request.to,
  );
  const { value: data } = query;
  return (
    <article
      class={`card panel panel-${panel.kind}`}
      style={{ "--width": panel.width }}
      aria-label={panel.title}
      aria-busy={query.loading}
    >
      <header>
        <h3 class="clip" title={panel.description}>
          {panel.title}
        </h3>
        <Popover label={<Icon name="info" />} name={`About: ${panel.title}`} class="bare">
          {() => (
            <>
              <p>{panel.description}</p>
              {data && (
                <a href={hrefOf("/sql", { sql: data.sql, params: JSON.stringify(data.params) })}>
                  Open this query in the SQL editor
                </a>
              )}
            </>
          )}
        </Popover>
      </header>
      {data ? (
        <Body panel={panel} data={data} context={context} />
      ) : query.error ? (
        <ErrorMessage {...query} />
      ) : (
        <Loading />
      )}
      {data?.truncated && (
        <p class="faint caveat">
          {data.rows.length === data.limit
            ? `Only the first ${data.limit} are shown. Add a filter or shorten the time range to see others.`
            : "Some rows are missing, because the result is too large. Choose a shorter time range."}
        </p>
      )}
    </article>
  );
}

function Body({ panel, data, context }: { panel: Panel; data: PanelData; context: PanelContext }) {
  const hrefFor: HrefFor = (row, click) => linkHref(panel.link, data, row, click);
  switch (panel.kind) {
    case "stat":
      return <Stat panel={panel} row={data.rows[0] ?? {}} hrefFor={hrefFor} />;
    case "bars":
      return <Bars panel={panel} rows={data.rows} hrefFor={hrefFor} />;
    case "table":
      return <PanelTable panel={panel} rows={data.rows} hrefFor={hrefFor} />;
    case "time":
      return <TimeChart panel={panel} data={data} markers={context.markers} hrefFor={hrefFor} />;
  }
}
