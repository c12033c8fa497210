import { useMemo, useState } from "preact/hooks";
import { parseRange, type Range } from "../../src/input/time.ts";
import { appLocation } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { useTick } from "./use-request.ts";

export const DEFAULT_FROM = "24h";
const REFRESH_MS = 30_000;

export interface TimeRangeState {
  /** Absent when the range in the URL is not valid. `error` then says why. */
  range?: Range;
  error?: string;
  /** Where the range starts if the URL does not say. */
  defaultFrom: string;
  refresh(): void;
  /** Changes on each manual refresh, so that requests run again even when the range is fixed. */
  refreshCount: number;
}

/** Throws an error that says what to type instead. */
export function readRange(from: string, to: string, zone: string): Range {
  const range = parseRange(from, to, { now: Date.now(), zone });
  if (range.from < 0 || range.to > Date.UTC(2100, 0))
    throw new Error("The time range must lie between the years 1970 and 2100. Choose another one.");
  return range;
}

/** The URL's time range in epoch milliseconds. With `autoRefresh`, a range that ends now advances with the clock. */
export function useTimeRange({ autoRefresh = true, defaultFrom = DEFAULT_FROM } = {}): TimeRangeState {
  const { query } = appLocation.value;
  const { zone } = preferences.value;
  const [from, to] = [query.get("from") ?? defaultFrom, query.get("to") ?? "now"];
  const tick = useTick(to === "now" && autoRefresh ? REFRESH_MS : null);
  const [refreshCount, setRefreshCount] = useState(0);
  return useMemo(() => {
    const refresh = () => setRefreshCount(refreshCount + 1);
    try {
      return { range: readRange(from, to, zone), defaultFrom, refresh, refreshCount };
    } catch (error) {
      return { error: (error as Error).message, defaultFrom, refresh, refreshCount };
    }
  }, [from, to, zone, tick, refreshCount]);
}
