/** Builds whole queries, with the result columns that each kind of panel expects. */
import { type Column, MAX_SERIES, OTHER, type TablePanel, type Thresholds, type Unit } from "../definition.ts";
import { atLeast, count, ifAny, total, UNPRICED_CALLS } from "./aggregates.ts";
import { INTERVAL, limit } from "./placeholders.ts";

const MAX_BARS = 12;
const MAX_ROWS = 50;

const list = (items: string[]): string => `\n  ${items.join(",\n  ")}`;
export const subquery = (sql: string): string => `(\n  ${sql.trim().replaceAll("\n", "\n  ")}\n)`;

/** Buckets are computed by arithmetic, so that they do not depend on the server's time zone. */
const bucket = (time: string): string =>
  `toDateTime(intDiv(toUnixTimestamp(${time}), ${INTERVAL}) * ${INTERVAL}, 'UTC') AS time`;

/** Grafana draws a line across a missing bucket, but not across a NULL. */
const GAPS = `WITH FILL STEP ${INTERVAL}`;

export const singleValue = (value: string, rows: string, note?: string): string =>
  `SELECT${list([`${value} AS value`, ...(note ? [`${note} AS note`] : [])])}\n${rows}`;

/**
 * The total cost of the runs, or `value`, which says so if the calls that `unpriced` counts are left out. `remark` is
 * fixed text that the note has in place of the number of those calls.
 */
export function costValue(rows: string, value = total("cost_usd"), unpriced = UNPRICED_CALLS, remark?: string): string {
  const ifPartial = (text: string) => `if(at_least AND value IS NOT NULL, '${text}', '')`;
  const note = remark
    ? `${ifPartial("At least this much, ")} || '${remark}'`
    : `${ifPartial("At least this much. ")} || ${ifAny(unpriced, "Unpriced calls")}`;
  return `SELECT${list([`${value} AS value`, `${note} AS note`, `${atLeast(unpriced)} AS at_least`])}\n${rows}`;
}

/** One series for each of `values`, named by its key. */
export function overTime(time: string, values: Record<string, string>, rows: string): string {
  const columns = Object.entries(values).map(([title, value]) => `toNullable(${value}) AS "${title}"`);
  return `SELECT${list([bucket(time), ...columns])}\n${rows}\nGROUP BY time\nORDER BY time ${GAPS}`;
}

interface SeriesQuery {
  time: string;
  by: string;
  value: string;
  rows: string;
  /** For a stacked cost: the number of calls that it leaves out. */
  unpriced?: string;
}

/** Ranks the series after aggregating, so that the table is read once. */
function ranked({ time, by, value, rows, unpriced }: SeriesQuery, size: string): string {
  const columns = [bucket(time), `toString(${by}) AS member`, `${value} AS amount`];
  if (unpriced) columns.push(`${unpriced} AS unpriced`);
  const buckets = `SELECT${list([...columns, `sum(${size}) OVER (PARTITION BY member) AS size`])}
${rows}
GROUP BY time, member`;
  return subquery(`SELECT time, member, amount${unpriced ? ", unpriced" : ""}, dense_rank() OVER (ORDER BY size DESC, member) AS place
FROM ${subquery(buckets)}`);
}

/** For values that can be summed. It returns the largest series, and the sum of the rest as one more. */
export const stackedSeries = (series: SeriesQuery): string =>
  `SELECT time, if(place <= ${MAX_SERIES}, member, '${OTHER}') AS series, sum(amount) AS value${series.unpriced ? `, ${atLeast("sum(unpriced)")} AS at_least` : ""}
FROM ${ranked(series, "amount")}
GROUP BY time, series
ORDER BY time, series`;

/** For rates and percentiles, which cannot be summed. It returns only the busiest series. */
export function lineSeries(series: SeriesQuery): string {
  const filled = `SELECT time, member AS series, toNullable(amount) AS value
FROM ${ranked(series, count())}
WHERE place <= ${MAX_SERIES}
ORDER BY series, time ${GAPS}`;
  return `SELECT time, series, value\nFROM ${subquery(filled)}\nORDER BY time, series`;
}

/** The outer query keeps `name` from hiding a column of the same name. */
export function ranking(by: string, value: string, rows: string): string {
  const groups = `SELECT ${by} AS member, ${value} AS value\n${rows}\nGROUP BY member`;
  return `SELECT member AS name, value\nFROM ${subquery(groups)}\nORDER BY value DESC, name\n${limit(MAX_BARS)}`;
}

/** A column's title, unit and SQL. Without SQL it is the view's column of that name; without a title it is hidden. */
export type Field = [title: string, unit: Unit, sql?: string, thresholds?: Thresholds];

/** Builds a table's columns and its query from one list. `rest` is the query from `FROM` to `ORDER BY`. */
export function table(
  fields: Record<string, Field>,
  rest: string,
  maxRows = MAX_ROWS,
): Pick<TablePanel, "kind" | "columns" | "sql"> {
  const entries = Object.entries(fields);
  const columns = entries.map(([name, [title, unit, , thresholds]]): Column => ({ name, title, unit, thresholds }));
  const selected = entries.map(([name, [, , sql]]) => (sql ? `${sql} AS ${name}` : name));
  return {
    kind: "table",
    columns: columns.filter(({ title }) => title !== ""),
    sql: `SELECT${list(selected)}\n${rest}\n${limit(maxRows)}`,
  };
}
