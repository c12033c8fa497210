import { useState } from "preact/hooks";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { ProblemList, ProblemStatus, ProblemSummary } from "../../collector/api/schemas/problems.ts";
import { get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { Pagination } from "../components/pagination.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { WholeRunCosts } from "../components/whole-run-costs.tsx";
import { plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { NameSearchBox } from "../runs/name-search-box.tsx";
import { filterHref } from "../runs/run-filters.tsx";
import { SelectionFilters, useRunSelection } from "../runs/use-run-selection.tsx";
import { WidenRange } from "../runs/widen-range.tsx";
import { appLocation, hrefOf, navigate } from "../state/location.ts";
import { mayWrite, needsWrite } from "../state/session.ts";
import { UngroupedRuns } from "./problem-parts.tsx";
import { ProblemTable } from "./problem-table.tsx";
import { changesStatus, STATUS_ACTIONS, useStatusChange } from "./use-status-change.ts";

const PAGE_SIZE = 50;
/** These parameters are about the list, so a problem's page does not get them. */
const LIST_PARAMETERS = { status: undefined, recovered: undefined, sort: undefined, offset: undefined };

const TABS: { title: string; id: string; statuses: ProblemStatus[] }[] = [
  { title: "Unresolved", id: "unresolved", statuses: ["regressed", "open"] },
  { title: "Regressed", id: "regressed", statuses: ["regressed"] },
  { title: "Resolved", id: "resolved", statuses: ["resolved"] },
  { title: "Ignored", id: "ignored", statuses: ["ignored"] },
  { title: "All", id: "all", statuses: [] },
];

export function ProblemsPage({ overview }: { overview: Dashboard }) {
  const { query } = appLocation.value;
  const { timeRange, query: selection, inputs } = useRunSelection();
  const tab = query.get("status") ?? "unresolved";
  const withRecovered = query.get("recovered") === "true";
  const own = new URLSearchParams([
    // The API rejects a status that it does not know, and names the valid ones.
    ...(TABS.find(({ id }) => id === tab)?.statuses ?? [tab]).map((status) => ["status", status]),
    ...[...query].filter(([name]) => name === "sort" || name === "offset"),
    ["all", String(withRecovered)],
    ["limit", String(PAGE_SIZE)],
  ]);
  const offset = Number(query.get("offset"));
  const request = useRequest(
    async (signal) =>
      selection && { selection, offset, list: await get<ProblemList>(`problems?${selection}&${own}`, signal) },
    [...inputs, String(own)],
  );
  const list = request.value?.list;
  const [tickedIds, setTickedIds] = useState<string[]>([]);
  // A problem that has left the list is never changed unseen.
  const ticked = list?.problems.filter(({ problem_id }) => tickedIds.includes(problem_id)) ?? [];
  const onChanged = () => {
    setTickedIds([]);
    request.retry();
  };

  return (
    <div class="page">
      <PageHeader title="Problems" note={list && `${plural(list.total, "problem")} found`}>
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <div class="filters">
        <div class="segments status-tabs">
          {TABS.map(({ title, id }) => (
            <a key={id} href={filterHref({ status: id })} aria-current={id === tab}>
              {title}
            </a>
          ))}
        </div>
        <NameSearchBox
          range={timeRange.range}
          label="Search problems"
          placeholder="Search by the text of an error, a label, an agent or a user  ( / )"
        />
        <label class="switch" title="Also list the problems that were no run's first cause">
          <input
            type="checkbox"
            checked={withRecovered}
            onChange={() => navigate(filterHref({ recovered: withRecovered ? undefined : "true" }))}
          />
          Include recovered
        </label>
      </div>
      <SelectionFilters overview={overview} timeRange={timeRange} />
      {request.error && <ErrorMessage {...request} />}
      {list?.warnings?.map((error) => (
        <ErrorMessage key={error} error={error} />
      ))}
      {!list && request.loading && <Loading />}
      {request.value && list && (
        <div class="card" aria-busy={request.loading}>
          <BulkActions problems={ticked} onChanged={onChanged} />
          {list.problems.length > 0 ? (
            <ProblemTable
              {...request.value}
              hrefFor={(id) => hrefOf(`/problems/${id}`, LIST_PARAMETERS, query)}
              ticks={{ ids: ticked.map(({ problem_id }) => problem_id), set: setTickedIds }}
            />
          ) : (
            <NoProblems list={list} />
          )}
          {list.problems.length > 0 && <WholeRunCosts filters={request.value.selection} />}
          <Pagination
            offset={request.value.offset}
            pageSize={PAGE_SIZE}
            shown={list.problems.length}
            total={list.total}
            noun="problem"
          />
          {list.truncated && (
            <p class="pagination faint">
              There are too many problems to list them all. Use a filter or a shorter range.
            </p>
          )}
          <UngroupedRuns count={list.ungrouped_runs} />
        </div>
      )}
    </div>
  );
}

function BulkActions({ problems, onChanged }: { problems: ProblemSummary[]; onChanged(): void }) {
  const { save, isSaving, error } = useStatusChange();
  const [done, setDone] = useState<{ count: number; status: string }>();
  return (
    <>
      <div class="toolbar bulk-actions">
        {STATUS_ACTIONS.map(({ status, title, hint }) => {
          const ids = problems.filter((each) => changesStatus(status, each.status)).map((each) => each.problem_id);
          const apply = async () => {
            setDone(undefined);
            if (!(await save(ids, { status }))) return;
            setDone({ count: ids.length, status });
            onChanged();
          };
          return (
            <button
              key={status}
              type="button"
              title={hint}
              disabled={isSaving || ids.length === 0 || !mayWrite()}
              onClick={apply}
            >
              {title}
            </button>
          );
        })}
        <span class="faint" role="status">
          {!mayWrite()
            ? needsWrite("change a status")
            : problems.length > 0
              ? `${problems.length} selected`
              : done && `${plural(done.count, "problem")} ${done.status === "open" ? "reopened" : done.status}`}
        </span>
        <span class="keys faint">
          <kbd>j</kbd> <kbd>k</kbd> move <kbd>x</kbd> select
        </span>
      </div>
      {error && <ErrorMessage error={error} />}
    </>
  );
}

/** No runs is not the same as no problems, so the two are worded apart. */
function NoProblems({ list: { traffic, total } }: { list: ProblemList }) {
  const runs = traffic.reduce((sum, count) => sum + count, 0);
  if (total > 0) {
    return (
      <Empty>
        This page is past the end of the list. <a href={filterHref({})}>Go to the first page</a>
      </Empty>
    );
  }
  return runs === 0 ? (
    <Empty>
      No run matches these filters. <WidenRange />
    </Empty>
  ) : (
    <Empty>
      No problem matches among {plural(runs, "run")}.{" "}
      <a href={filterHref({ status: "all", recovered: "true" })}>Include every status, and recovered problems</a>
    </Empty>
  );
}
