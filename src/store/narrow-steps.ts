/** Shortcuts past the views, for the queries that a person waits for. None changes a result. */
import { VIEWS } from "./views.ts";

const [, SELECTED = "", TABLE = "", JOINED = ""] = /SELECT(.*)FROM(.*)ARRAY JOIN(.*)/s.exec(VIEWS.steps ?? "") ?? [];

/** In the view, a line holds either one `… AS name` or plain names. */
const itemsOf = (list: string): string[] =>
  list
    .split("\n")
    .flatMap((line) => (line.includes(" AS ") ? line.replace(/,$/, "") : line.split(",")))
    .map((item) => item.trim());

const COLUMNS = itemsOf(SELECTED);
const COMPUTED_ARRAYS = itemsOf(JOINED).filter((item) => item.includes(" AS "));

/**
 * Replaces `FROM steps` with the view's own definition, cut down to the columns that the query names. Below a view or
 * a subquery, ClickHouse reads every array of an ARRAY JOIN, used or not, and that is most of the cost.
 */
export function narrowSteps(sql: string): string {
  if (!sql.includes("FROM steps")) return sql;
  // A word after a dot is another table's column, and one after a quote is text.
  const words = new Set(sql.match(/(?<![\w.'])\w+/g));
  const isNamed = (item: string) => words.has(item.split(" ").at(-1) ?? "");
  const columns = COLUMNS.filter(isNamed).join(",\n    ");
  const arrays = [
    ...new Set(["step.kind", ...(columns.match(/\bstep\.\w+/g) ?? [])]),
    ...COMPUTED_ARRAYS.filter(isNamed),
  ];
  const narrow = `(\n  SELECT\n    ${columns}\n  FROM ${TABLE.trim()}\n  ARRAY JOIN ${arrays.join(", ")}\n)`;
  return sql.replace(/\bFROM steps\b/g, `FROM ${narrow}`);
}

/**
 * A time at or before the start of every run that was under way in a range. The end is not in the sort key, and with
 * FINAL its index does not suffice: when an old run is rewritten beside a new one, all that lies between them is read.
 * Without FINAL the index holds, and replaced rows can only make the bound earlier.
 */
export const earliestStart = (from: string, to: string): string =>
  `(SELECT toStartOfHour(min(stored.started_at)) FROM stored_runs AS stored
    WHERE stored.ended_at >= ${from} AND stored.started_at <= ${to})`;
