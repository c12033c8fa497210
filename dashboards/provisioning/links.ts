import type { TermFilter } from "../../src/runs/term-filters.ts";
import { TERM_FILTERS } from "../../src/sql/term-fields.ts";
import type { Link, Panel } from "../definition.ts";
import { FILTERS } from "../filters.ts";
import { subquery } from "../sql/queries.ts";
import { displayName, EMPTY_KEY, keyOf } from "./macros.ts";
import type { GrafanaNames } from "./names.ts";

function linkedColumns(link?: Link): string[] {
  if (link?.to === "run") return ["run_id"];
  return [link?.columns ?? {}, ...Object.values(link?.terms ?? {})].flatMap((columns) => Object.values(columns));
}

export const hasSeriesColumn = (panel: Panel): boolean => panel.kind === "time" && /\bAS series\b/.test(panel.sql);

/** The panel's query, with an extra column holding the key (see `keyOf`) of each name that its link passes on. */
export function withKeys(panel: Panel): string {
  if (hasSeriesColumn(panel)) {
    return `SELECT time, ${displayName("series")} AS name, ${keyOf("series")} AS series_key, value
FROM ${subquery(panel.sql)}
ORDER BY time, name`;
  }
  if (panel.kind === "time" && panel.hidden)
    return `SELECT * EXCEPT ("${panel.hidden.join('", "')}")\nFROM ${subquery(panel.sql)}\nORDER BY time`;
  const keys = linkedColumns(panel.link).map((column) => `${keyOf(`toString(${column})`)} AS ${column}_key`);
  return keys.length === 0 ? panel.sql : `SELECT *, ${keys.join(", ")}\nFROM ${subquery(panel.sql)}`;
}

/** `figure` names one of the link's `figures`. */
export function urlOf(link: Link, kind: Panel["kind"], names: GrafanaNames, figure?: string): string {
  const key = (column: string) => `\${${kind === "time" ? "__field.labels" : "__data.fields"}.${column}_key}`;
  const range = `\${__url_time_range}`;
  if (link.to === "run") return `/d/${names.uid("run")}?${range}&var-run=${key("run_id")}`;

  const { columns = {}, terms = {} } = link;
  const where = (figure === undefined ? link.where : link.figures?.[figure]) ?? {};
  const kept = FILTERS.filter(({ id }) => !(id in where || id in columns)).map(({ id }) => `\${${id}:queryparam}`);
  const fixed = Object.entries(where)
    .filter(([id]) => !TERM_FILTERS.includes(id as TermFilter))
    .flatMap(([id, values]) =>
      (values.length > 0 ? values : ["$__all"]).map((value) => `var-${id}=${encodeURIComponent(value || EMPTY_KEY)}`),
    );
  const clicked = Object.entries(columns).map(([id, column]) => `var-${id}=${key(column)}`);
  // These filters are text boxes, which hold all their terms with commas between them.
  const boxes = TERM_FILTERS.flatMap((id) => {
    const ofRow = Object.entries(terms[id] ?? {}).map(([start, column]) => encodeURIComponent(start) + key(column));
    const text = [...(where[id] ?? []).map(encodeURIComponent), ...ofRow].join(",");
    return text ? [`var-${id}=${text}`] : [];
  });
  return `/d/${names.uid("runs")}?${[range, ...kept, ...fixed, ...clicked, ...boxes].join("&")}`;
}
