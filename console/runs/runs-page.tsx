import { useLayoutEffect, useRef } from "preact/hooks";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import type { Range } from "../../src/input/time.ts";
import { get, select } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { count, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation, currentHref, hrefOf, navigate } from "../state/location.ts";
import { apiFilters, filterHref, RunFilters } from "./run-filters.tsx";
import { RunTable } from "./run-table.tsx";

const PAGE_SIZE = 50;

const RESULTS = [
  { title: "All", failed: undefined, suspect: undefined },
  { title: "Failed", failed: "true", suspect: undefined },
  { title: "Suspect", failed: undefined, suspect: "true" },
  { title: "Failed or suspect", failed: "true", suspect: "true" },
];

const FIRST_CAUSES = `SELECT run_id, message
FROM findings
WHERE run_started_at BETWEEN fromUnixTimestamp64Milli({from:Int64}) AND fromUnixTimestamp64Milli({to:Int64})
  AND run_id IN {ids:Array(String)} AND is_first_cause`;

async function load(filters: URLSearchParams, range: Range, signal: AbortSignal) {
  const list = await get<RunList>(`runs?${filters}&from=${range.from}&to=${range.to}&limit=${PAGE_SIZE}`, signal);
  const explained = list.runs.filter((run) => run.first_cause !== "");
  if (explained.length === 0) return { ...list, causes: new Map<string, string>() };
  const starts = explained.map((run) => Date.parse(run.started_at));
  const params = { ids: explained.map((run) => run.run_id), from: Math.min(...starts), to: Math.max(...starts) + 1 };
  const { rows } = await select<{ run_id: string; message: string }>(FIRST_CAUSES, params, signal);
  return { ...list, causes: new Map(rows.map(({ run_id, message }) => [run_id, message])) };
}

export function RunsPage({ overview }: { overview: Dashboard }) {
  const { query } = appLocation.value;
  // Rows must not move under the pointer, so the list refreshes only on request.
  const timeRange = useTimeRange({ autoRefresh: false });
  const { range } = timeRange;
  const filters = apiFilters();
  const list = useRequest(
    async (signal) => range && load(filters, range, signal),
    [String(filters), range, timeRange.refreshCount],
  );
  const search = useRef<HTMLInputElement>(null);
  const searched = query.get("q") ?? "";
  useLayoutEffect(() => {
    if (search.current) search.current.value = searched;
  }, [searched]);
  useShortcuts({ "/": () => search.current?.select() });
  const isSelected = ({ failed, suspect }: (typeof RESULTS)[number]) =>
    (filters.get("failed") ?? undefined) === failed && (filters.get("suspect") ?? undefined) === suspect;

  return (
    <div class="page">
      <PageHeader title="Runs" note={list.value && `${plural(list.value.total, "run")} found`}>
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <form
        class="filters"
        onSubmit={(event) => {
          event.preventDefault();
          navigate(filterHref({ q: search.current?.value.trim() || undefined }));
        }}
      >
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
        <input
          ref={search}
          type="search"
          class="wide"
          aria-label="Search runs"
          placeholder="Search by id, agent, user, label or the text of a finding  ( / )"
          onInput={({ currentTarget }) => currentTarget.value === "" && navigate(filterHref({ q: undefined }))}
        />
      </form>
      {range ? <RunFilters overview={overview} range={range} /> : <ErrorMessage error={timeRange.error} />}
      {list.error && <ErrorMessage {...list} />}
      {list.value?.warnings?.map((error) => (
        <ErrorMessage key={error} error={error} />
      ))}
      {!list.value && list.loading && <Loading />}
      {list.value && (
        <div class="card" aria-busy={list.loading}>
          {list.value.runs.length > 0 ? (
            <RunTable {...list.value} />
          ) : (
            <Empty>
              No run matches these filters.{" "}
              <a href={hrefOf("/runs", { from: "30d" })}>Show all runs of the last 30 days</a>
            </Empty>
          )}
          <Pagination shown={list.value.runs.length} total={list.value.total} />
        </div>
      )}
    </div>
  );
}

function Pagination({ shown, total }: { shown: number; total: number }) {
  const offset = Number(appLocation.value.query.get("offset"));
  if (shown === total || shown === 0) return null;
  return (
    <footer class="pagination">
      <span class="faint">
        {count(offset + 1)} to {count(offset + shown)} of {plural(total, "run")}
      </span>
      {offset > 0 && (
        <a href={currentHref({ offset: offset > PAGE_SIZE ? String(offset - PAGE_SIZE) : undefined })}>Previous</a>
      )}
      {offset + shown < total && <a href={currentHref({ offset: String(offset + PAGE_SIZE) })}>Next</a>}
    </footer>
  );
}
