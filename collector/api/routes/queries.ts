import { z } from "zod";
import { QUERIES, runQuery } from "../../../src/reports/queries/library.ts";
import { route } from "../route.ts";
import { libraryResultSchema, queryLibrarySchema } from "../schemas/sql.ts";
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
  }),
  output: libraryResultSchema,
  async handle({ name, params, zone }, { config, sql }) {
    const result = await runQuery(sql, name, params, { now: Date.now(), zone });
    return { ...result, ...(await warnOfUnknownLabels([String(params.label ?? "")], config.policy, sql)) };
  },
});
