import { z } from "zod";
import { CONSOLE_QUERIES } from "../../../src/sql/console-queries.ts";
import { canRead } from "../../../src/store/sql-access.ts";
import { VIEWS } from "../../../src/store/views.ts";
import { sqlAccessOf } from "../../auth/caller.ts";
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
  async handle({ sql, params, exact_numbers }, context) {
    if (sql.includes("audit_events")) await context.audit.flush();
    return context.sql(sql, params, exact_numbers ? "exact" : undefined);
  },
  audit: {
    action: "run_sql",
    when: (input) => !input || !CONSOLE_QUERIES.includes(input.sql),
    subject: ({ sql }, reply) => ({ sql, details: { rows: reply?.rows.length } }),
  },
});

export const viewsRoute = route({
  method: "GET",
  path: "/api/v1/views",
  summary: "Lists the views that the caller's queries can read.",
  permission: "read",
  input: z.object({}),
  output: viewListSchema,
  handle: async (_, { caller }) => ({
    views: Object.keys(VIEWS)
      .filter((name) => canRead(name, sqlAccessOf(caller)))
      .sort()
      .map((name) => ({ name })),
  }),
});
