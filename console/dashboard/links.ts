import { type Link, OTHER } from "../../dashboards/definition.ts";
import { type Changes, hrefOf, runHref } from "../state/location.ts";

export type Row = Record<string, unknown>;

/** Where a panel leads from one of its rows. `scope` is the range and the filters under which it was drawn. */
export function linkHref(link: Link | undefined, row: Row, scope: Changes): string | undefined {
  if (!link) return undefined;
  if (link.to === "run") return row.run_id ? runHref(String(row.run_id), String(row.step_id ?? "")) : undefined;
  const changes: Changes = { ...scope, ...link.where };
  for (const [parameter, column] of Object.entries(link.columns ?? {})) {
    const value = row[column] ?? OTHER;
    if (value !== OTHER) changes[parameter] = String(value);
  }
  return hrefOf("/runs", changes);
}
