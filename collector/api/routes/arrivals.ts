import { z } from "zod";
import { route } from "../route.ts";
import { type Arrivals, arrivalsSchema } from "../schemas/arrivals.ts";

const ARRIVALS = `SELECT
  toBool((SELECT count() FROM (SELECT run_id FROM runs LIMIT 1))) AS has_runs,
  toBool((SELECT count() FROM (SELECT span_id FROM spans LIMIT 1))
    + (SELECT count() FROM (SELECT trace_id FROM logs LIMIT 1))) AS has_records`;

export const arrivalsRoute = route({
  method: "GET",
  path: "/api/v1/arrivals",
  summary: "Says whether any run, and any span or log record, is stored.",
  permission: "read",
  hidesContent: true,
  input: z.object({}),
  output: arrivalsSchema,
  // The caller's own SQL may be closed to `spans` and `logs`.
  handle: async (_, { storage }) => (await storage.sql<Arrivals>(ARRIVALS)).rows[0] as Arrivals,
});
