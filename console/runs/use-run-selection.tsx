/** For the pages that sum up runs. They take the filters of the list of runs, and link back to it. */
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import { FilterPicker } from "../components/filter-picker.tsx";
import { ErrorMessage } from "../components/status-messages.tsx";
import { type TimeRangeState, useTimeRange } from "../hooks/use-time-range.ts";
import { absoluteRange } from "../state/filters.ts";
import { appLocation, hrefOf, navigate, type QueryChanges } from "../state/location.ts";
import { apiFilters, filterHref, RunFilters } from "./run-filters.tsx";

export interface RunSelection {
  timeRange: TimeRangeState;
  /** The filters and the fixed time range, for the API and for links alike. Absent if the range is not valid. */
  query?: URLSearchParams;
  /** The inputs of a request that depends on the selection. */
  inputs: unknown[];
}

export function useRunSelection(): RunSelection {
  // Rows must not move under the pointer, so these pages refresh only on request.
  const timeRange = useTimeRange({ autoRefresh: false });
  if (!timeRange.range) return { timeRange, inputs: [] };
  const query = apiFilters();
  for (const name of ["sort", "offset", "ended"]) query.delete(name);
  for (const [name, time] of Object.entries(absoluteRange(timeRange.range))) query.set(name, String(time));
  return { timeRange, query, inputs: [String(query), timeRange.refreshCount] };
}

/** Links to the selected runs that ended in the range, with some filters replaced. */
export const endedRunsHref = (query: URLSearchParams | undefined, changes: QueryChanges = {}): string =>
  hrefOf("/runs", { ...changes, ended: "true" }, query);

const RESULTS = ["failed", "suspect"];

export function SelectionFilters({ overview, timeRange }: { overview: Dashboard; timeRange: TimeRangeState }) {
  if (!timeRange.range) return <ErrorMessage error={timeRange.error} />;
  const filters = apiFilters();
  // These have controls of their own on the list of runs. A link can still set them, and none may apply unseen.
  const others = ["q", "text"].filter((name) => filters.has(name));
  const negated = RESULTS.filter((name) => filters.has(name) && filters.get(name) !== "true");
  return (
    <RunFilters overview={overview} range={timeRange.range}>
      <FilterPicker
        title="Result"
        selected={RESULTS.filter((name) => filters.get(name) === "true")}
        options={async () => RESULTS}
        onChange={(names) =>
          navigate(
            filterHref(Object.fromEntries(RESULTS.map((name) => [name, names.includes(name) ? "true" : undefined]))),
          )
        }
      />
      {[...negated, ...others].map((name) => (
        <FilterPicker
          key={name}
          title={name === "q" ? "Search" : name}
          selected={appLocation.value.query.getAll(name)}
          options={async () => []}
          onChange={(values) => navigate(filterHref({ [name]: values }))}
        />
      ))}
    </RunFilters>
  );
}
