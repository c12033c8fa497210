import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import type { Range } from "../../src/input/time.ts";
import { samplingNote } from "../../src/output/figures.ts";
import { FIRST_CAUSES } from "../../src/sql/console-queries.ts";
import { select } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { Pagination } from "../components/pagination.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { WholeRunCosts } from "../components/whole-run-costs.tsx";
import { plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation, hrefOf } from "../state/location.ts";
import { seesContent } from "../state/session.ts";
import { apiFilters, filterHref, RunFilters } from "./run-filters.tsx";
import { RunTable } from "./run-table.tsx";
import { SearchBox } from "./search-box.tsx";
import { isIncomplete, SearchProgress, SearchStopped, useSearchProgress } from "./text-search.tsx";
import { WidenRange } from "./widen-range.tsx";

const PAGE_SIZE = 50;

/** The problems of the listed runs, whatever their status. */
const AS_PROBLEMS = { status: "all", sort: undefined, offset: undefined, in: undefined };

const RESULTS = [
  { title: "All", failed: undefined, suspect: undefined },
  { title: "Failed", failed: "true", suspect: undefined },
  { title: "Suspect", failed: undefined, suspect: "true" },
  { title: "Failed or suspect", failed: "true", suspect: "true" },
];

type FetchList = (path: string, signal: AbortSignal) => Promise<RunList>;

async function load(fetchList: FetchList, filters: URLSearchParams, range: Range, signal: AbortSignal) {
  const list = await fetchList(`runs?${filters}&from=${range.from}&to=${range.to}&limit=${PAGE_SIZE}`, signal);
  const explained = list.runs.filter((run) => run.first_cause !== "");
  if (explained.length === 0 || !seesContent()) return { ...list, causes: new Map<string, string>() };
  const starts = explained.map((run) => Date.parse(run.started_at));
  const params = { ids: explained.map((run) => run.run_id), from: Math.min(...starts), to: Math.max(...starts) + 1 };
  const { rows } = await select<{ run_id: string; message: string }>(FIRST_CAUSES, params, signal);
  return { ...list, causes: new Map(rows.map(({ run_id, message }) => [run_id, message])) };
}

export function RunsPage({ overview }: { overview: Dashboard }) {
  // Rows must not move under the pointer, so the list refreshes only on request.
  const timeRange = useTimeRange({ autoRefresh: false });
  const { range } = timeRange;
  const filters = apiFilters();
  const search = useSearchProgress();
  const list = useRequest(
    async (signal) => range && { ...(await load(search.fetchList, filters, range, signal)), filters },
    [String(filters), range, timeRange.refreshCount],
  );
  const progress = list.loading ? search.progress : undefined;
  const shown = progress?.soFar ?? list.value;
  // While another page of the list loads, the old rows stay, and what is said about them must stay too.
  const shownFilters = progress || !list.value ? filters : list.value.filters;
  const isPartial = shown !== undefined && isIncomplete(shown);
  const isSelected = ({ failed, suspect }: (typeof RESULTS)[number]) =>
    (filters.get("failed") ?? undefined) === failed && (filters.get("suspect") ?? undefined) === suspect;

  return (
    <div class="page">
      <PageHeader title="Runs" note={shown && `${plural(shown.total, "run")} found${isPartial ? " so far" : ""}`}>
        <a class="related" href={hrefOf("/problems", AS_PROBLEMS, appLocation.value.query)}>
          Group by problem
        </a>
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <div class="filters">
        <div class="segments">
          {RESULTS.map((result) => (
            <a
              key={result.title}
              href={filterHref({ failed: result.failed, suspect: result.suspect })}
              aria-current={isSelected(result)}
            >
              {result.title}
            </a>
          ))}
        </div>
        <SearchBox range={range} total={list.loading || isPartial ? undefined : shown?.total} />
      </div>
      {range ? <RunFilters overview={overview} range={range} /> : <ErrorMessage error={timeRange.error} />}
      {list.error && <ErrorMessage {...list} />}
      {shown?.warnings?.map((error) => (
        <ErrorMessage key={error} error={error} />
      ))}
      {shown && samplingNote(shown) && <p class="faint">{samplingNote(shown)}</p>}
      {progress && <SearchProgress {...progress} />}
      {!list.loading && isPartial && shown.coverage && <SearchStopped coverage={shown.coverage} retry={list.retry} />}
      {!shown && list.loading && <Loading />}
      {shown && !(isPartial && shown.runs.length === 0) && (
        <div class="card" aria-busy={list.loading && !progress}>
          {shown.runs.length > 0 ? (
            <RunTable {...shown} />
          ) : shown.total > 0 ? (
            <Empty>
              This page is past the end of the list. <a href={filterHref({})}>Go to the first page</a>
            </Empty>
          ) : (
            <Empty>
              No run matches these filters. <WidenRange />
            </Empty>
          )}
          {shown.runs.length > 0 && <WholeRunCosts filters={shownFilters} />}
          {!isPartial && (
            <Pagination
              offset={Number(shownFilters.get("offset"))}
              pageSize={PAGE_SIZE}
              shown={shown.runs.length}
              total={shown.total}
              noun="run"
            />
          )}
        </div>
      )}
    </div>
  );
}
