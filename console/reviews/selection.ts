import { DEFAULT_REVIEW_FROM, FINDING_FILTERS } from "../../src/reviews/constants.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { absoluteRange } from "../state/filters.ts";
import { appLocation, hrefOf, type QueryChanges, queryOf } from "../state/location.ts";

const filtersOf = (names: string[]): QueryChanges =>
  Object.fromEntries(names.map((name) => [name, appLocation.value.query.getAll(name)]));

/** The time range and the filters of the Labels page and the queue. `query` is absent if the range is not valid. */
export function useFindingSelection() {
  const timeRange = useTimeRange({ autoRefresh: false, defaultFrom: DEFAULT_REVIEW_FROM });
  const { range } = timeRange;
  const query = range && queryOf({ ...filtersOf([...FINDING_FILTERS, "where"]), ...absoluteRange(range) });
  return { timeRange, query, inputs: [String(query), timeRange.refreshCount] };
}

/** Keeps the time range and the filters. */
export const selectionHref = (path: string, changes: QueryChanges = {}): string =>
  hrefOf(path, { ...filtersOf([...FINDING_FILTERS, "where", "from", "to"]), ...changes });
