import type { Panel, QueryReply, QueryRequest } from "../../dashboards/definition.ts";
import { Icon } from "../components/icon.tsx";
import { Popover } from "../components/popover.tsx";
import { Failure, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { type Changes, hrefOf } from "../state/location.ts";
import { linkHref, type Row } from "./links.ts";
import type { Marker } from "./plot.ts";
import { ask } from "./queries.ts";
import { Bars, Stat } from "./stat-and-bars.tsx";
import { PanelTable } from "./table.tsx";
import { TimeChart } from "./time-chart.tsx";

export interface PanelContext {
  dashboard: string;
  request: QueryRequest;
  /** The same as the address holds it, for links. */
  scope: Changes;
  presses: number;
  markers: Marker[] | undefined;
}

export type Answer = QueryReply & QueryRequest;
export type HrefFor = (row: Row, range?: Changes) => string | undefined;

/** Finer buckets would be too thin to click, and a rate over a handful of runs is mostly noise. */
const BUCKETS_PER_COLUMN = 6;
const LEAST_BUCKETS = 64;

export function PanelCard({ panel, context }: { panel: Panel; context: PanelContext }) {
  const { dashboard, scope, presses } = context;
  const request = { ...context.request, buckets: Math.max(LEAST_BUCKETS, panel.width * BUCKETS_PER_COLUMN) };
  const query = useRequest(
    async (signal): Promise<Answer> => ({ ...request, ...(await ask(dashboard, "panels", panel.id, request, signal)) }),
    [scope, presses],
    request.to,
  );
  const { value: answer } = query;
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
              {answer && (
                <a href={hrefOf("/sql", { sql: answer.sql, params: JSON.stringify(answer.params) })}>Open its SQL</a>
              )}
            </>
          )}
        </Popover>
      </header>
      {answer ? (
        <Body panel={panel} answer={answer} context={context} />
      ) : query.error ? (
        <Failure of={query} />
      ) : (
        <Loading />
      )}
      {answer?.truncated && <p class="faint">The result was cut short: narrow the range.</p>}
    </article>
  );
}

function Body({ panel, answer, context }: { panel: Panel; answer: Answer; context: PanelContext }) {
  const hrefFor: HrefFor = (row, range) => linkHref(panel.link, row, { ...context.scope, ...range });
  switch (panel.kind) {
    case "stat":
      return <Stat panel={panel} row={answer.rows[0] ?? {}} hrefFor={hrefFor} />;
    case "bars":
      return <Bars panel={panel} rows={answer.rows} hrefFor={hrefFor} />;
    case "table":
      return <PanelTable panel={panel} rows={answer.rows} hrefFor={hrefFor} />;
    case "time":
      return <TimeChart panel={panel} answer={answer} markers={context.markers} hrefFor={hrefFor} />;
  }
}
