import { z } from "zod";
import { VIEWS } from "../../../src/store/views.ts";
import { route } from "../route.ts";
import { exactNumbers, sqlResultSchema, sqlText, viewListSchema } from "../schemas/sql.ts";

export const sqlRoute = route({
  method: "POST",
  path: "/api/v1/sql",
  summary: "Runs one read-only SQL query.",
  permission: "read",
  input: z.object({
    sql: sqlText,
    params: z
      .record(z.string().regex(/^\w+$/), z.unknown())
      .optional()
      .describe("The values of the {name:Type} placeholders."),
    exact_numbers: exactNumbers,
  }),
  output: sqlResultSchema,
  handle: ({ sql, params, exact_numbers }, context) => context.sql(sql, params, exact_numbers ? "exact" : undefined),
});

export const viewsRoute = route({
  method: "GET",
  path: "/api/v1/views",
  summary: "Lists the views that a query can read.",
  permission: "read",
  input: z.object({}),
  output: viewListSchema,
  handle: async () => ({
    views: Object.keys(VIEWS)
      .sort()
      .map((name) => ({ name })),
  }),
});
