/** The time range and the filters, as query parameters of the URL. */
import type { FilterName, Variable } from "../../collector/api/schemas/dashboards.ts";
import { type Range, shortIso } from "../../src/input/time.ts";
import { appLocation, type QueryChanges } from "./location.ts";

const SHARED_FILTERS: FilterName[] = ["environment", "service", "agent", "model", "release", "source", "where"];

/** The range as UTC times, so that a link shows the same data tomorrow and in another time zone. */
export const absoluteRange = ({ from, to }: Range): QueryChanges => ({
  from: shortIso(Math.floor(from / 1000) * 1000),
  to: shortIso(Math.ceil(to / 1000) * 1000),
});

/** An empty list means all values. `all=source` in the URL clears a filter that has a default selection. */
export function selectedValues({ id, initial }: Variable): string[] {
  const { query } = appLocation.value;
  if (query.has(id)) return query.getAll(id);
  return query.getAll("all").includes(id) ? [] : initial;
}

export function selectValues({ id, initial }: Variable, names: string[]): QueryChanges {
  const cleared = appLocation.value.query.getAll("all").filter((each) => each !== id);
  return { [id]: names, all: names.length === 0 && initial.length > 0 ? [...cleared, id] : cleared };
}

/** The parameters that the navigation keeps from one page to the next. */
export function sharedQuery(): QueryChanges {
  const { query } = appLocation.value;
  return Object.fromEntries(["from", "to", "all", ...SHARED_FILTERS].map((name) => [name, query.getAll(name)]));
}
