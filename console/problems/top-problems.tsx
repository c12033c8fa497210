import type { DashboardQuery } from "../../collector/api/schemas/dashboards.ts";
import type { ProblemList } from "../../collector/api/schemas/problems.ts";
import { get } from "../api.ts";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { WholeRunCosts } from "../components/whole-run-costs.tsx";
import { plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { absoluteRange } from "../state/filters.ts";
import { hrefOf, type QueryChanges, queryOf } from "../state/location.ts";
import { problemHref } from "./links.ts";
import { UngroupedRuns } from "./problem-parts.tsx";
import { ProblemTable } from "./problem-table.tsx";

const SHOWN = 3;

interface Props {
  request: DashboardQuery;
  /** The dashboard's time range and filters, as links keep them. */
  scope: QueryChanges;
  refreshCount: number;
}

/** The first few unresolved problems, for the overview. */
export function TopProblems({ request: range, scope, refreshCount }: Props) {
  const selection = queryOf({ ...scope, ...absoluteRange(range) });
  const path = `problems?${selection}&status=regressed&status=open&limit=${SHOWN}`;
  const request = useRequest(
    async (signal) => ({ selection, list: await get<ProblemList>(path, signal) }),
    [scope, refreshCount],
    range.to,
  );
  const list = request.value?.list;
  return (
    <section class="card top-problems" aria-label="Top problems">
      <header>
        <h2>Top problems</h2>
        <a href={hrefOf("/problems", scope)}>
          {list && list.total > SHOWN ? `All ${plural(list.total, "unresolved problem")}` : "All problems"}
        </a>
      </header>
      {request.error && <ErrorMessage {...request} />}
      {!list && request.loading && <Loading />}
      {list?.total === 0 && <Empty>No run in this range has an unresolved problem as its first cause.</Empty>}
      {request.value && list?.total !== 0 && (
        <>
          <ProblemTable {...request.value} hrefFor={(id) => problemHref(id, scope)} />
          <WholeRunCosts filters={request.value.selection} />
        </>
      )}
      <UngroupedRuns count={list?.ungrouped_runs ?? 0} />
    </section>
  );
}
