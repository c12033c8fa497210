/** Turns a click on a panel into the filters of the list of runs. */
import type { FilterName, Link } from "../../collector/api/schemas/dashboards.ts";
import { shortIso } from "../../src/input/time.ts";
import { OTHER, type PanelData } from "./series.ts";

export type Row = Record<string, unknown>;

export interface Click {
  /** The series of a chart, or a column of a table other than the first. */
  figure?: string;
  /** The start of a chart's time bucket. */
  bucket?: number;
}

/**
 * The query that lists exactly the runs of the clicked figure, or `undefined` if none can. It has the times and filters
 * that the figure was computed with, because a range such as "last hour" has moved on since.
 */
export function runsQuery(
  link: Extract<Link, { to: "runs" }>,
  { from, to, interval_ms, filters }: PanelData,
  row: Row,
  { figure, bucket }: Click = {},
): Record<string, string[]> | undefined {
  if (row.series === OTHER) return undefined;
  const where = figure !== undefined && link.figures ? link.figures[figure] : (link.where ?? {});
  if (!where) return undefined;

  // Both ends of a range are inclusive, and the first and last buckets reach beyond the panel's range.
  const [start, end] =
    bucket === undefined ? [from, to] : [Math.max(from, bucket), Math.min(to, bucket + interval_ms - 1)];
  const query: Record<string, string[]> = { from: [shortIso(start)], to: [shortIso(end)], ...filters, ...where };
  for (const [filter, column] of Object.entries(link.columns ?? {}))
    query[filter] = [...(where[filter as FilterName] ?? []), String(row[column])];
  for (const [filter, columns] of Object.entries(link.terms ?? {})) {
    const terms = Object.entries(columns).map(([term, column]) => term + String(row[column]));
    query[filter] = [...(query[filter] ?? []), ...terms];
  }
  return query;
}
