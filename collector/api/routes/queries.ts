import { z } from "zod";
import { QUERIES, runQuery } from "../../../src/reports/queries/library.ts";
import type { Sql } from "../../../src/store/read-only-sql.ts";
import { route } from "../route.ts";
import { exactNumbers, libraryResultSchema, queryLibrarySchema, sqlText } from "../schemas/sql.ts";
import { warnOfUnknownLabels } from "../unknown-labels.ts";

export const queriesRoute = route({
  method: "GET",
  path: "/api/v1/queries",
  summary: "Lists the ready-made queries of the library.",
  permission: "read",
  input: z.object({}),
  output: queryLibrarySchema,
  handle: async () => ({ queries: QUERIES }),
});

export const queryRoute = route({
  method: "POST",
  path: "/api/v1/queries/:name",
  summary: "Runs a query of the library.",
  permission: "read",
  input: z.strictObject({
    name: z.string(),
    params: z
      .record(z.string(), z.union([z.string(), z.number(), z.array(z.string())]))
      .default({})
      .describe("The query's parameters. A time can be 2h, yesterday, ISO 8601 or epoch time."),
    zone: z.string().default("UTC").describe("The time zone for times that are given without one."),
    sql: sqlText
      .optional()
      .describe("An edited text to run instead. Its placeholders must be the library's parameters."),
    exact_numbers: exactNumbers,
  }),
  output: libraryResultSchema,
  async handle({ name, params, zone, sql: edited, exact_numbers }, { config, sql }) {
    const run: Sql = (text, values) => sql(text, values, exact_numbers ? "exact" : undefined);
    const result = await runQuery(run, name, params, { now: Date.now(), zone }, edited);
    const { warnings = [] } = await warnOfUnknownLabels([String(params.label ?? "")], config, sql);
    if (result.rows.length > 0 && result.sql.endsWith(`LIMIT ${result.rows.length}`))
      warnings.push(
        `the query stopped at its limit of ${result.rows.length}, so there may be more rows: raise the limit to see them`,
      );
    return { ...result, ...(warnings.length > 0 && { warnings }) };
  },
  audit: {
    action: "run_query",
    subject: ({ name, sql }, reply) => ({ targets: [name], sql, details: { rows: reply?.rows.length } }),
  },
});
