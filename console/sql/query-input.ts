/** What the SQL page's form holds, and how that is read from the URL and written to it. */
import type { LibraryQuery } from "../../collector/api/schemas/sql.ts";
import type { QueryChanges } from "../state/location.ts";

const EXAMPLE_QUERY = `SELECT agent, first_cause, blame, count() AS runs, any(run_id) AS example_run
FROM runs
WHERE failed AND ended_at > now() - INTERVAL 1 DAY
GROUP BY agent, first_cause, blame
ORDER BY runs DESC`;

export type Parameter = LibraryQuery["parameters"][number];

export interface QueryInput {
  sql: string;
  /** For a query of one's own: the values of its placeholders, as JSON. */
  params: string;
  /** For a library query: the values of its parameters. Only a parameter of the type `terms` can have several. */
  values: Record<string, string[]>;
}

/** The library query that the page started from. */
export interface Template {
  query: LibraryQuery;
  /** The parameters of the whole library, any of which an edited query may use. */
  parameters: Parameter[];
}

export function templateOf(queries: LibraryQuery[], name: string | null): Template | undefined {
  const query = queries.find((each) => each.name === name);
  if (!query) return undefined;
  const all = [query, ...queries].flatMap(({ parameters }) => parameters);
  return { query, parameters: [...new Map(all.map((parameter) => [parameter.name, parameter])).values()] };
}

/** A parameter whose placeholder was removed has no effect, so it is neither shown nor sent. */
export const parametersIn = ({ sql }: QueryInput, template: Template | undefined): Parameter[] =>
  template?.parameters.filter(({ name }) => sql.includes(`{${name}:`)) ?? [];

export function valuesOf({ values }: QueryInput, { name, type, default: fallback }: Parameter): string[] {
  const given = values[name] ?? [];
  return type === "terms" ? given.filter(Boolean) : [given.at(-1) ?? String(fallback ?? "")];
}

export function inputFromUrl(url: URLSearchParams, template: Template | undefined): QueryInput {
  return {
    sql: url.get("sql") ?? template?.query.sql ?? (url.has("query") ? "" : EXAMPLE_QUERY),
    params: url.get("params") ?? "",
    values: Object.fromEntries(template?.parameters.map(({ name }) => [name, url.getAll(name)]) ?? []),
  };
}

/** A library query that has lost all of its parameters becomes a query of one's own. */
export function urlOf(input: QueryInput, template: Template | undefined): QueryChanges {
  const parameters = parametersIn(input, template);
  if (!template || parameters.length === 0) return { sql: input.sql, params: input.params || undefined };
  const changed = parameters
    .map((parameter) => [parameter, valuesOf(input, parameter)] as const)
    .filter(([parameter, values]) => values.join() !== String(parameter.default ?? ""));
  return {
    query: template.query.name,
    ...Object.fromEntries(changed.map(([{ name }, values]) => [name, values])),
    sql: input.sql === template.query.sql ? undefined : input.sql,
  };
}
