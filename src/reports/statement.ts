/** Parameterised SQL for reports, which can also be printed so that the reader can run it again. */
import type { Sql } from "../store/read-only-sql.ts";
import { ReportError } from "./report-error.ts";

/** A `DateTime64` placeholder takes epoch milliseconds. */
export type Values = Record<string, string | number | string[] | number[] | undefined>;

export interface Statement {
  text: string;
  values: Values;
}

export const FROM = "{from:DateTime64(3, 'UTC')}";
export const TO = "{to:DateTime64(3, 'UTC')}";

/** Only a run's start is in the sort key, so this lower bound on it keeps runs older than a range from being read. */
export const earliestStart = (from: string, to: string): string =>
  `(SELECT toStartOfHour(min(times.started_at)) FROM run_times AS times
          WHERE times.ended_at >= ${from} AND times.started_at <= ${to})`;

/** An imported run is a test if it has a task id, and production if it does not. A replay is neither. */
export const IS_PRODUCTION = "(source = 'live' OR (source = 'import' AND task_id = ''))";
export const IS_TEST = "(source = 'trial' OR (source = 'import' AND task_id != ''))";

/** As on the dashboards, only runs with these endings have durations that can be compared. */
export const COMPLETE_ENDINGS = ["normal", "error", "limit"];
export const IS_COMPLETE = `ending IN (${COMPLETE_ENDINGS.map((ending) => `'${ending}'`).join(", ")})`;

const PLACEHOLDER = /\{(\w+):([^}]+)\}/g;
const isTime = (type: string): boolean => type.startsWith("DateTime64");
const utc = (ms: number): string => new Date(ms).toISOString().replace("T", " ").replace("Z", "");

export const placeholdersOf = (text: string): Map<string, string> =>
  new Map([...text.matchAll(PLACEHOLDER)].map(([, name = "", type = ""]) => [name, type]));

/** Returns the values of the statement's placeholders, in the form that ClickHouse expects. */
export function bound({ text, values }: Statement): Values {
  const entries = [...placeholdersOf(text)].map(([name, type]) => {
    return [name, isTime(type) ? utc(Number(values[name])) : values[name]];
  });
  return Object.fromEntries(entries);
}

/**
 * Values can be stored text, so special characters are written as hex escapes. The result is safe to show and to paste.
 */
function quoted(text: string): string {
  const spelled = (character: string) => Buffer.from(character).toString("hex").replace(/../g, "\\x$&");
  return `'${text.replace(/['"`$\\<>{}\p{C}\u2028\u2029]/gu, spelled)}'`;
}

/** Returns the statement with its values written in, for display. The query that runs uses bound parameters. */
export function withValuesInlined(statement: Statement): string {
  const values = bound(statement);
  return unindented(statement.text).replace(PLACEHOLDER, (_, name: string, type: string) => {
    const value = values[name] ?? "";
    if (Array.isArray(value))
      return `[${value.map((each) => (typeof each === "string" ? quoted(each) : each)).join(", ")}]`;
    if (typeof value === "number") return String(value);
    return isTime(type) ? `toDateTime64(${quoted(value)}, 3, 'UTC')` : quoted(value);
  });
}

export function unindented(text: string): string {
  const margin = /^\n( *)/.exec(text)?.[1] ?? "";
  return text.replaceAll(`\n${margin}`, "\n").trim();
}

/** Throws if the result was truncated, because a figure computed from part of the rows would be wrong. */
export async function allRows<Row>(sql: Sql, statement: Statement): Promise<Row[]> {
  const { rows, truncated } = await sql<Row>(statement.text, bound(statement));
  if (truncated) throw new ReportError("there is too much data for one report: narrow it by time, agent or release");
  return rows;
}

/** A condition for each of the columns that has a value. */
export function equalities(values: Values, columns: string[]): string[] {
  return columns.filter((column) => values[column] !== undefined).map((column) => `${column} = {${column}:String}`);
}
