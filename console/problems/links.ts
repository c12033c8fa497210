import { absoluteRange } from "../state/filters.ts";
import { hrefOf, type QueryChanges } from "../state/location.ts";

const DAY_MS = 86_400_000;

export const problemHref = (id: string, query: QueryChanges = {}): string => hrefOf(`/problems/${id}`, query);

/** Links to a problem over a time range that includes `time`. `filters` are kept. */
export function problemHrefAt(id: string, time: string, filters?: URLSearchParams): string {
  const at = Date.parse(time);
  const range = at > Date.now() - DAY_MS ? {} : absoluteRange({ from: at - DAY_MS / 2, to: at + DAY_MS / 2 });
  return hrefOf(`/problems/${id}`, { from: undefined, to: undefined, ...range }, filters);
}

/** Links to exactly the runs that a problem's figures count. `selection` is the query that they were loaded with. */
export const problemRunsHref = (id: string, selection: URLSearchParams, changes: QueryChanges = {}): string =>
  hrefOf("/runs", { problem: id, ...changes }, selection);

export const ONLY_FAILED: QueryChanges = { failed: "true", suspect: undefined };
