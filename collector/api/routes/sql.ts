import { z } from "zod";
import { route } from "../route.ts";
import { sqlResultSchema } from "../schemas/sql.ts";

export const sqlRoute = route({
  method: "POST",
  path: "/api/v1/sql",
  summary: "Runs one read-only SQL query.",
  permission: "read",
  input: z.object({
    sql: z.string().trim().min(1).max(200_000),
    params: z
      .record(z.string().regex(/^\w+$/), z.unknown())
      .optional()
      .describe("The values of the {name:Type} placeholders."),
  }),
  output: sqlResultSchema,
  handle: ({ sql, params }, context) => context.sql(sql, params),
});
