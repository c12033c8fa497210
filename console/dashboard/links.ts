import type { Link } from "../../collector/api/schemas/dashboards.ts";
import { hrefOf, runHref } from "../state/location.ts";
import { type Click, type Row, runsQuery } from "./runs-query.ts";
import type { PanelData } from "./series.ts";

export type { Row };

/** The link of a row in one panel. */
export type HrefFor = (row: Row, click?: Click) => string | undefined;

export function linkHref(link: Link | undefined, data: PanelData, row: Row, click?: Click): string | undefined {
  if (!link) return undefined;
  if (link.to === "run") return row.run_id ? runHref(String(row.run_id), String(row.step_id ?? "")) : undefined;
  const query = runsQuery(link, data, row, click);
  return query && hrefOf("/runs", query);
}
