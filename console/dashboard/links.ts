import type { Link } from "../../collector/api/schemas/dashboards.ts";
import { hrefOf, type QueryChanges, runHref } from "../state/location.ts";
import { OTHER } from "./series.ts";

export type Row = Record<string, unknown>;

/** The link of a row in one panel. `range` replaces the time range of the page. */
export type HrefFor = (row: Row, range?: QueryChanges) => string | undefined;

/** The URL for a click on a panel's row. `scope` holds the time range and the filters that the link keeps. */
export function linkHref(link: Link | undefined, row: Row, scope: QueryChanges): string | undefined {
  if (!link) return undefined;
  if (link.to === "run") return row.run_id ? runHref(String(row.run_id), String(row.step_id ?? "")) : undefined;
  const changes: QueryChanges = { ...scope, ...link.where };
  for (const [parameter, column] of Object.entries(link.columns ?? {})) {
    const value = row[column] ?? OTHER;
    if (value !== OTHER) changes[parameter] = String(value);
  }
  return hrefOf("/runs", changes);
}
