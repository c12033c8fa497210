/** Addresses in the console. Each begins with `#`, and follows the collector's own address. */
import { shortIso } from "../../src/input/time.ts";
import { RUN_FILTERS } from "../../src/runs/run-filter.ts";
import type { Episode, Query } from "./alert-set.ts";
import type { Rule } from "./rules.ts";

function href(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, values = []]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  const text = String(new URLSearchParams(pairs)).replaceAll("%3A", ":");
  return `#${path}${text && `?${text}`}`;
}

type Linked = Pick<Episode, "labels" | "row" | "startsAt" | "endsAt" | "explanation">;

/** A rule of the user's links to the runs that its labels name, such as `agent`. */
export function runFiltersOf({ link, origin, hasOptionalLabels }: Rule, { labels, row }: Linked): Query | undefined {
  if (origin === "own")
    return Object.fromEntries(RUN_FILTERS.map((name) => [name, labels[name] ?? labels[`${name}_id`]]));
  if (!link) return undefined;
  const source = hasOptionalLabels ? labels : row;
  const columns = Object.entries(link.columns ?? {}).map(([name, column]) => [name, source[column]?.toString()]);
  // A filter such as `failed` takes no list.
  const fixed = Object.entries(link.where ?? {}).map(([name, values]) => [
    name,
    values.length === 1 ? values[0] : values,
  ]);
  return { source: "live", ...Object.fromEntries([...fixed, ...columns]) };
}

/**
 * Opens the runs that the notification counts. If it counts none, it opens the alert's runs, or its dashboard if it is not
 * about runs. The times are absolute, so that the link shows the incident on the next day too.
 */
export function runsHref(rule: Rule, alert: Linked): string {
  const { startsAt, endsAt, explanation: { incident, impact } = {} } = alert;
  const counted = (incident?.impact ?? impact)?.query;
  const end = endsAt === undefined ? {} : { to: shortIso(endsAt) };
  if (counted) return href("/runs", { ...counted, ...end });
  const filters = runFiltersOf(rule, alert);
  const dashboard = rule.dashboard === "overview" ? "/" : `/dashboards/${rule.dashboard}`;
  return href(filters ? "/runs" : dashboard, { from: shortIso(startsAt - rule.minutes * 60_000), ...end, ...filters });
}

export const problemHref = (id: string): string => href(`/problems/${encodeURIComponent(id)}`);
