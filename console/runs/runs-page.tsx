import { useLayoutEffect, useRef } from "preact/hooks";
import type { Warned } from "../../collector/api/unknown-labels.ts";
import type { Dashboard } from "../../dashboards/definition.ts";
import type { Range } from "../../src/input/time.ts";
import type { RunList } from "../../src/reports/run-list.ts";
import { get, select } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, Failure, Loading } from "../components/status-messages.tsx";
import { count, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useKeys } from "../hooks/use-shortcuts.ts";
import { usePeriod } from "../hooks/use-time-range.ts";
import { go, here, hrefOf, place } from "../state/location.ts";
import { apiFilters, narrow, RunFilters } from "./run-filters.tsx";
import { RunTable } from "./run-table.tsx";

const PAGE = 50;

const RESULTS = [
  { title: "All", failed: undefined, suspect: undefined },
  { title: "Failed", failed: "true", suspect: undefined },
  { title: "Suspect", failed: undefined, suspect: "true" },
  { title: "Either", failed: "true", suspect: "true" },
];

const FIRST_CAUSES = `SELECT run_id, message
FROM findings
WHERE run_started_at BETWEEN fromUnixTimestamp64Milli({from:Int64}) AND fromUnixTimestamp64Milli({to:Int64})
  AND run_id IN {ids:Array(String)} AND is_first_cause`;

async function load(filters: URLSearchParams, range: Range, signal: AbortSignal) {
  const list = await get<RunList & Warned>(`runs?${filters}&from=${range.from}&to=${range.to}&limit=${PAGE}`, signal);
  const explained = list.runs.filter((run) => run.first_cause !== "");
  if (explained.length === 0) return { ...list, causes: new Map<string, string>() };
  const starts = explained.map((run) => Date.parse(run.started_at));
  const params = { ids: explained.map((run) => run.run_id), from: Math.min(...starts), to: Math.max(...starts) + 1 };
  const { rows } = await select<{ run_id: string; message: string }>(FIRST_CAUSES, params, signal);
  return { ...list, causes: new Map(rows.map(({ run_id, message }) => [run_id, message])) };
}

export function RunsPage({ overview }: { overview: Dashboard }) {
  const { query } = place.value;
  // Rows must not move under the pointer, so the list refreshes only on request.
  const period = usePeriod(true);
  const { range } = period;
  const filters = apiFilters();
  const list = useRequest(
    async (signal) => range && load(filters, range, signal),
    [String(filters), range, period.presses],
  );
  const search = useRef<HTMLInputElement>(null);
  const searched = query.get("q") ?? "";
  useLayoutEffect(() => {
    if (search.current) search.current.value = searched;
  }, [searched]);
  useKeys({ "/": () => search.current?.select() });
  const isChosen = ({ failed, suspect }: (typeof RESULTS)[number]) =>
    (filters.get("failed") ?? undefined) === failed && (filters.get("suspect") ?? undefined) === suspect;

  return (
    <div class="page">
      <PageHeader title="Runs" note={list.value && `${plural(list.value.total, "run")} found`}>
        <RangePicker period={period} />
      </PageHeader>
      <form
        class="filters"
        onSubmit={(event) => {
          event.preventDefault();
          go(narrow({ q: search.current?.value.trim() || undefined }));
        }}
      >
        <div class="segments">
          {RESULTS.map((result) => (
            <a
              key={result.title}
              href={narrow({ failed: result.failed, suspect: result.suspect })}
              aria-current={isChosen(result)}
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
          placeholder="Search by id, agent, user, label or the words of a finding  ( / )"
          onInput={({ currentTarget }) => currentTarget.value === "" && go(narrow({ q: undefined }))}
        />
      </form>
      {range ? <RunFilters overview={overview} range={range} /> : <Failure of={period} />}
      {list.error && <Failure of={list} />}
      {list.value?.warnings?.map((error) => (
        <Failure key={error} of={{ error }} />
      ))}
      {!list.value && list.loading && <Loading />}
      {list.value && (
        <div class="card" aria-busy={list.loading}>
          {list.value.runs.length > 0 ? (
            <RunTable {...list.value} />
          ) : (
            <Empty>
              No run matches. <a href={hrefOf("/runs", { from: "30d" })}>Show all of the last 30 days</a>
            </Empty>
          )}
          <Pages shown={list.value.runs.length} total={list.value.total} />
        </div>
      )}
    </div>
  );
}

function Pages({ shown, total }: { shown: number; total: number }) {
  const offset = Number(place.value.query.get("offset"));
  if (shown === total || shown === 0) return null;
  return (
    <footer class="pages">
      <span class="faint">
        {count(offset + 1)} to {count(offset + shown)} of {plural(total, "run")}
      </span>
      {offset > 0 && <a href={here({ offset: offset > PAGE ? String(offset - PAGE) : undefined })}>Previous</a>}
      {offset + shown < total && <a href={here({ offset: String(offset + PAGE) })}>Next</a>}
    </footer>
  );
}
