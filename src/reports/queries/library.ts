/**
 * Ready-made SQL for the questions that come up after an incident.
 *
 *     await runQuery(sql, "first-causes", { from: "2h", agent: "support" }, { now: Date.now(), zone: "UTC" })
 */

import { type Clock, parseRange } from "../../input/time.ts";
import { whereSchema } from "../../runs/attribute-filter.ts";
import { SOURCES } from "../../runs/run.ts";
import type { Sql, SqlResult } from "../../store/read-only-sql.ts";
import { ReportError } from "../report-error.ts";
import { bound, placeholdersOf, unindented, type Values, withValuesInlined } from "../statement.ts";
import { DEPENDENCY_QUERIES } from "./dependencies.ts";
import { FAILURE_QUERIES } from "./failures.ts";
import { IMPACT_QUERIES } from "./impact.ts";
import { PARAMETERS, type Parameter } from "./query.ts";

export interface QueryDescription {
  name: string;
  description: string;
  parameters: (Parameter & { name: string })[];
  sql: string;
}

export interface QueryResult extends SqlResult {
  /** ISO 8601, in UTC. */
  from: string;
  to: string;
  /** The zone in which times without one were read. */
  zone: string;
  /** With the values written in. */
  sql: string;
}

const parametersOf = (sql: string): QueryDescription["parameters"] =>
  Object.entries(PARAMETERS)
    .filter(([name]) => placeholdersOf(sql).has(name))
    .map(([name, facts]) => ({ name, ...facts }));

export const QUERIES: QueryDescription[] = Object.entries({
  ...FAILURE_QUERIES,
  ...DEPENDENCY_QUERIES,
  ...IMPACT_QUERIES,
}).map(([name, { description, sql }]) => ({ name, description, parameters: parametersOf(sql), sql: unindented(sql) }));

const PLACEHOLDER_TYPES = new Map(QUERIES.flatMap(({ sql }) => [...placeholdersOf(sql)]));

type Given = Record<string, string | number | string[]>;

/** `edited` replaces the query's text, and may use any parameter of the library. */
export async function runQuery(
  sql: Sql,
  name: string,
  given: Given,
  clock: Clock,
  edited?: string,
): Promise<QueryResult> {
  const original = QUERIES.find((each) => each.name === name);
  if (!original) throw new ReportError(`no query is named ${name}; there are ${namesOf(QUERIES)}`);
  const query = edited === undefined ? original : withText(original, edited);
  const values = valuesFor(query, given);
  const timeOf = (end: "from" | "to") => String(values[end] ?? PARAMETERS[end]?.default);
  const { from, to } = parseRange(timeOf("from"), timeOf("to"), clock);
  const statement = { text: query.sql, values: { ...values, from, to } };
  return {
    ...(await sql(statement.text, bound(statement))),
    from: new Date(from).toISOString(),
    to: new Date(to).toISOString(),
    zone: clock.zone,
    sql: withValuesInlined(statement),
  };
}

function withText(query: QueryDescription, sql: string): QueryDescription {
  for (const [name, type] of placeholdersOf(sql)) {
    const expected = PLACEHOLDER_TYPES.get(name);
    if (expected === undefined)
      throw new ReportError(`the library has no parameter ${name}: write its value in place of {${name}:${type}}`);
    if (type !== expected) throw new ReportError(`the parameter ${name} must be written as {${name}:${expected}}`);
  }
  return { ...query, sql, parameters: parametersOf(sql) };
}

const namesOf = (items: { name: string }[]): string => items.map(({ name }) => name).join(", ");

function termsOf(given: Given[string] | undefined): string[] {
  const terms = given === undefined || given === "" ? [] : [given].flat().map(String);
  const { error } = whereSchema.safeParse(terms);
  if (error) throw new ReportError(`where: ${error.issues[0]?.message}`);
  return terms;
}

function valuesFor({ name: query, parameters }: QueryDescription, given: Given): Values {
  const unknown = Object.keys(given).find((key) => !parameters.some(({ name }) => name === key));
  if (unknown) throw new ReportError(`${query} has no parameter ${unknown}; it takes ${namesOf(parameters)}`);

  const values: Values = {};
  for (const { name, type, default: fallback, description } of parameters) {
    if (type === "terms") {
      values[name] = termsOf(given[name]);
      continue;
    }
    if (Array.isArray(given[name])) throw new ReportError(`${name} takes one value, not a list`);
    const value = String(given[name] ?? fallback ?? "");
    if (value === "" && fallback === null)
      throw new ReportError(`${query} needs the parameter ${name}. ${description}`);
    if (type === "integer" && !/^[1-9]\d{0,6}$/.test(value)) {
      throw new ReportError(`${name} must be a whole number from 1 to 9999999, not "${value}"`);
    }
    if (name === "source" && !["", ...SOURCES].includes(value)) {
      throw new ReportError(`source must be one of ${SOURCES.join(", ")}, or empty for all, not "${value}"`);
    }
    values[name] = type === "integer" ? Number(value) : value;
  }
  return values;
}
