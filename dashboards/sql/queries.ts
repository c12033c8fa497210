/** Whole queries, in the shapes that the kinds of panel expect. */
import { type Column, OTHER, type TablePanel, type Thresholds, type Unit } from "../definition.ts";
import { count } from "./aggregates.ts";
import { INTERVAL } from "./placeholders.ts";

const MOST_SERIES = 8;
const MOST_BARS = 12;
const MOST_ROWS = 50;

const list = (items: string[]): string => `\n  ${items.join(",\n  ")}`;
export const subquery = (sql: string): string => `(\n  ${sql.trim().replaceAll("\n", "\n  ")}\n)`;

/** By arithmetic, so that buckets do not depend on the server's time zone. */
const bucket = (time: string): string =>
  `toDateTime(intDiv(toUnixTimestamp(${time}), ${INTERVAL}) * ${INTERVAL}, 'UTC') AS time`;

/** Grafana draws a line across a missing bucket, but not across a NULL. */
const GAPS = `WITH FILL STEP ${INTERVAL}`;

export const single = (value: string, rows: string, note?: string): string =>
  `SELECT${list([`${value} AS value`, ...(note ? [`${note} AS note`] : [])])}\n${rows}`;

/** A line or a stack for each of `values`, by its title. */
export function overTime(time: string, values: Record<string, string>, rows: string): string {
  const columns = Object.entries(values).map(([title, value]) => `toNullable(${value}) AS "${title}"`);
  return `SELECT${list([bucket(time), ...columns])}\n${rows}\nGROUP BY time\nORDER BY time ${GAPS}`;
}

interface Split {
  time: string;
  by: string;
  value: string;
  rows: string;
}

/** Ranks the series after aggregating, so that the table is read once. */
function ranked({ time, by, value, rows }: Split, size: string): string {
  const columns = [bucket(time), `toString(${by}) AS member`, `${value} AS amount`];
  const buckets = `SELECT${list([...columns, `sum(${size}) OVER (PARTITION BY member) AS size`])}
${rows}
GROUP BY time, member`;
  return subquery(`SELECT time, member, amount, dense_rank() OVER (ORDER BY size DESC, member) AS place
FROM ${subquery(buckets)}`);
}

/** For values that add up: the largest series, and the rest as one. */
export const stacksBy = (split: Split): string =>
  `SELECT time, if(place <= ${MOST_SERIES}, member, '${OTHER}') AS series, sum(amount) AS value
FROM ${ranked(split, "amount")}
GROUP BY time, series
ORDER BY time, series`;

/** For rates and percentiles, which do not add up: the busiest series only. */
export function linesBy(split: Split): string {
  const filled = `SELECT time, member AS series, toNullable(amount) AS value
FROM ${ranked(split, count())}
WHERE place <= ${MOST_SERIES}
ORDER BY series, time ${GAPS}`;
  return `SELECT time, series, value\nFROM ${subquery(filled)}\nORDER BY time, series`;
}

/** The outer query keeps `name` from hiding a column of the same name. */
export function ranking(by: string, value: string, rows: string): string {
  const groups = `SELECT ${by} AS member, ${value} AS value\n${rows}\nGROUP BY member`;
  return `SELECT member AS name, value\nFROM ${subquery(groups)}\nORDER BY value DESC, name\nLIMIT ${MOST_BARS}`;
}

/** A column's title, unit and SQL. Without SQL it is the view's column of that name; without a title it is hidden. */
export type Field = [title: string, unit: Unit, sql?: string, thresholds?: Thresholds];

/** A table's columns and its query, from one list. `rest` is all from `FROM` to `ORDER BY`. */
export function table(
  fields: Record<string, Field>,
  rest: string,
  limit = MOST_ROWS,
): Pick<TablePanel, "kind" | "columns" | "sql"> {
  const entries = Object.entries(fields);
  const columns = entries.map(([name, [title, unit, , thresholds]]): Column => ({ name, title, unit, thresholds }));
  const selected = entries.map(([name, [, , sql]]) => (sql ? `${sql} AS ${name}` : name));
  return {
    kind: "table",
    columns: columns.filter(({ title }) => title !== ""),
    sql: `SELECT${list(selected)}\n${rest}\nLIMIT ${limit}`,
  };
}
