import { useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation } from "../state/location.ts";
import { filterHref } from "./run-filters.tsx";

const DAYS = 30;

/** The link for an empty list. It changes only the time range, and is left out if that would find nothing more. */
export function WidenRange() {
  const { range } = useTimeRange({ autoRefresh: false });
  const endsNow = (appLocation.value.query.get("to") ?? "now") === "now";
  // A day of slack allows for a change of the clocks.
  if (range && endsNow && range.to - range.from > (DAYS - 1) * 86_400_000) return null;
  return <a href={filterHref({ from: `${DAYS}d`, to: undefined })}>Search the last {DAYS} days</a>;
}
