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

export const QUERIES: QueryDescription[] = Object.entries({
  ...FAILURE_QUERIES,
  ...DEPENDENCY_QUERIES,
  ...IMPACT_QUERIES,
}).map(([name, { description, sql }]) => ({
  name,
  description,
  parameters: Object.entries(PARAMETERS)
    .filter(([parameter]) => placeholdersOf(sql).has(parameter))
    .map(([parameter, facts]) => ({ name: parameter, ...facts })),
  sql: unindented(sql),
}));

type Given = Record<string, string | number | string[]>;

export async function runQuery(sql: Sql, name: string, given: Given, clock: Clock): Promise<QueryResult> {
  const query = QUERIES.find((each) => each.name === name);
  if (!query) throw new ReportError(`no query is named ${name}; there are ${namesOf(QUERIES)}`);
  const values = valuesFor(query, given);
  const { from, to } = parseRange(String(values.from), String(values.to), clock);
  const statement = { text: query.sql, values: { ...values, from, to } };
  return {
    ...(await sql(statement.text, bound(statement))),
    from: new Date(from).toISOString(),
    to: new Date(to).toISOString(),
    zone: clock.zone,
    sql: withValuesInlined(statement),
  };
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
