import { z } from "zod";
import { route } from "../route.ts";

export const sqlRoute = route({
  method: "POST",
  path: "/api/v1/sql",
  summary: "Runs one read-only query. Returns {columns, rows, truncated}",
  permission: "read",
  input: z.object({
    sql: z.string().trim().min(1).max(200_000),
    params: z.record(z.string().regex(/^\w+$/), z.unknown()).optional().describe("Values for {name:Type} placeholders"),
  }),
  handle: ({ sql, params }, { storage }) => storage.sql(sql, params),
});
