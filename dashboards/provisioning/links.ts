import { type Link, OTHER, type Panel } from "../definition.ts";
import { FILTERS } from "../filters.ts";
import { subquery } from "../sql/queries.ts";
import { displayName, keyOf } from "./macros.ts";

export const uidOf = (id: string): string => `runlight-${id}`;

/** Grafana's value for All. It is written in two parts, because the plugin would take it for a macro. */
const ALL = "'$' || '__all'";

const linkedColumns = (link?: Link): string[] => (link?.to === "run" ? ["run_id"] : Object.values(link?.columns ?? {}));

export const hasSeriesColumn = (panel: Panel): boolean => panel.kind === "time" && /\bAS series\b/.test(panel.sql);

/** The panel's query, with an extra column holding the key (see `keyOf`) of each name that its link passes on. */
export function withKeys(panel: Panel): string {
  if (hasSeriesColumn(panel)) {
    return `SELECT time, ${displayName("series")} AS name, if(series = '${OTHER}', ${ALL}, ${keyOf("series")}) AS series_key, value
FROM ${subquery(panel.sql)}
ORDER BY time, name`;
  }
  const keys = linkedColumns(panel.link).map((column) => `${keyOf(column)} AS ${column}_key`);
  return keys.length === 0 ? panel.sql : `SELECT *, ${keys.join(", ")}\nFROM ${subquery(panel.sql)}`;
}

export function urlOf(link: Link, kind: Panel["kind"]): string {
  const key = (column: string) => `\${${kind === "time" ? "__field.labels" : "__data.fields"}.${column}_key}`;
  const range = `\${__url_time_range}`;
  if (link.to === "run") return `/d/${uidOf("run")}?${range}&var-run=${key("run_id")}`;

  const { where = {}, columns = {} } = link;
  const kept = FILTERS.filter(({ id }) => !(id in where || id in columns)).map(({ id }) => `\${${id}:queryparam}`);
  const fixed = Object.entries(where).flatMap(([id, values]) =>
    (values.length > 0 ? values : ["$__all"]).map((value) => `var-${id}=${encodeURIComponent(value)}`),
  );
  const clicked = Object.entries(columns).map(([id, column]) => `var-${id}=${key(column)}`);
  return `/d/${uidOf("runs")}?${[range, ...kept, ...fixed, ...clicked].join("&")}`;
}
