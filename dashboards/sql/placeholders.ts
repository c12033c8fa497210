/**
 * A query is written once, with placeholders for what the viewer chooses. The collector turns them into bound
 * parameters, and `provisioning/macros.ts` into the plugin's macros.
 *
 *     `SELECT count() FROM runs WHERE ended_at >= ${FROM} AND ${is("agent")}`
 */
import type { RunsParameter } from "../definition.ts";

export const FROM = "@from";
export const TO = "@to";
/** The width of a bucket, in seconds. */
export const INTERVAL = "@interval";
/** The same in a query that has buckets, and otherwise 3600. */
export const BUCKET_OR_HOUR = "@period";

/**
 * One of two conditions, depending on whether the rollups can serve the viewer's choices. They cannot if an attribute is
 * chosen, or if a bucket is no multiple of five minutes.
 */
export const ifRolledUp = (condition: string, otherwise: "true" | "false"): string =>
  `@ifRolledUp(${otherwise}) ${condition} @fi`;

/** True if `column` is one of the chosen names, or if none is chosen. */
export const is = (variable: RunsParameter, column: string = variable): string => `@is(${variable}, ${column})`;

/** True if no name is chosen. */
export const noneOf = (variable: RunsParameter): string => `@none(${variable})`;

/** As `is`, for any element of an array. */
export const has = (variable: RunsParameter, column: string): string => `@has(${variable}, ${column})`;

/** True if the map in `column` satisfies the chosen `KEY=VALUE` terms, or if none is chosen. */
export const matches = (variable: RunsParameter, column: string): string => `@matches(${variable}, ${column})`;

/** Each key that the terms name has one of the values that they give it. `terms` is an array. */
export const satisfies = (column: string, terms: string): string =>
  `arrayAll(term_key -> has(${terms}, concat(term_key, '=', ${column}[term_key])), arrayDistinct(arrayMap(term -> splitByChar('=', term)[1], ${terms})))`;

/** Adds `column` to the end of a list. Where it is known that no name is chosen, the column is left out. */
export const alsoIfChosen = (variable: RunsParameter, column: string): string =>
  `@alsoIfChosen(${variable}, ${column})`;

/** One of two tables or subqueries with the same columns, depending on whether a name is chosen. */
export const either = (variable: RunsParameter, ifChosen: string, otherwise: string): string =>
  `@ifChosen(${variable}) ${ifChosen} @otherwise ${otherwise} @end`;

/** Ends a panel's query. Whoever shows the rows must say that there may be more. */
export const limit = (rows: number): string => `LIMIT @limit(${rows})`;

const LIMIT = /@limit\((\d+)\)/;

export function limitOf(sql: string): number | undefined {
  const rows = LIMIT.exec(sql)?.[1];
  return rows === undefined ? undefined : Number(rows);
}

export interface Expansion {
  from: string;
  to: string;
  interval: string;
  is(variable: RunsParameter, column: string): string;
  none(variable: RunsParameter): string;
  has(variable: RunsParameter, column: string): string;
  matches(variable: RunsParameter, column: string): string;
  alsoIfChosen(variable: RunsParameter, column: string): string;
  either(variable: RunsParameter, ifChosen: string, otherwise: string): string;
  /** `period` is the value of `BUCKET_OR_HOUR`. */
  ifRolledUp(condition: string, otherwise: string, period: string): string;
  limit(rows: number): number;
}

export function expand(sql: string, expansion: Expansion): string {
  const period = sql.includes(INTERVAL) ? expansion.interval : "3600";
  return sql
    .replace(/@ifRolledUp\((\w+)\) (.*?) @fi/gs, (_, otherwise, condition) =>
      expansion.ifRolledUp(condition, otherwise, period),
    )
    .replaceAll(BUCKET_OR_HOUR, () => period)
    .replace(/@ifChosen\((\w+)\) (.*?) @otherwise (.*?) @end/gs, (_, variable: RunsParameter, ifChosen, otherwise) =>
      expansion.either(variable, ifChosen, otherwise),
    )
    .replace(/@none\((\w+)\)/g, (_, variable: RunsParameter) => expansion.none(variable))
    .replace(LIMIT, (_, rows) => String(expansion.limit(Number(rows))))
    .replace(/@(from|to|interval)\b/g, (_, name: "from" | "to" | "interval") => expansion[name])
    .replace(
      /@(is|has|matches|alsoIfChosen)\((\w+), ([\w.]+)\)/g,
      (_, name: "is" | "has" | "matches" | "alsoIfChosen", variable: RunsParameter, column: string) =>
        expansion[name](variable, column),
    );
}
