/** The range and the filters, as the address holds them. */
import { useMemo, useState } from "preact/hooks";
import type { Filter, Variable } from "../../dashboards/definition.ts";
import { parseRange, type Range } from "../../src/input/time.ts";
import { type Changes, place } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { useTick } from "./use-request.ts";

export const DEFAULT_FROM = "24h";
export const SHARED_FILTERS: Filter[] = ["environment", "service", "agent", "model", "release", "source"];
const REFRESH_MS = 30_000;

export interface Period {
  /** Absent when the address holds no valid range, for the reason in `error`. */
  range?: Range;
  error?: string;
  refresh(): void;
  /** How often a refresh was asked for, which a fixed range does not show. */
  presses: number;
}

/** The range in epoch time. One that ends now moves on by itself, unless `isStill`. */
export function usePeriod(isStill = false): Period {
  const { query } = place.value;
  const { zone } = preferences.value;
  const [from, to] = [query.get("from") ?? DEFAULT_FROM, query.get("to") ?? "now"];
  const tick = useTick(to === "now" && !isStill ? REFRESH_MS : null);
  const [presses, setPresses] = useState(0);
  return useMemo(() => {
    const refresh = () => setPresses(presses + 1);
    try {
      return { range: parseRange(from, to, { now: Date.now(), zone }), refresh, presses };
    } catch (error) {
      return { error: (error as Error).message, refresh, presses };
    }
  }, [from, to, zone, tick, presses]);
}

const iso = (ms: number): string => new Date(ms).toISOString().replace(".000", "");

/** A range that means the same tomorrow, and in another zone. */
export const pinned = ({ from, to }: Range): Changes => ({
  from: iso(Math.floor(from / 1000) * 1000),
  to: iso(Math.ceil(to / 1000) * 1000),
});

/** The names chosen for a variable; none means all. `all=source` lifts a filter that has an initial choice. */
export function chosenFor({ id, initial }: Variable): string[] {
  const { query } = place.value;
  if (query.has(id)) return query.getAll(id);
  return query.getAll("all").includes(id) ? [] : initial;
}

export function choose({ id, initial }: Variable, names: string[]): Changes {
  const lifted = place.value.query.getAll("all").filter((each) => each !== id);
  return { [id]: names, all: names.length === 0 && initial.length > 0 ? [...lifted, id] : lifted };
}

/** What goes along from one page to the next. */
export function carried(): Changes {
  const { query } = place.value;
  return Object.fromEntries(["from", "to", "all", ...SHARED_FILTERS].map((name) => [name, query.getAll(name)]));
}
