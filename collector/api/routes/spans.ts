import { z } from "zod";
import { findRun } from "../../../src/reports/run-detail.ts";
import { route } from "../route.ts";
import { otherSpansSchema } from "../schemas/spans.ts";

export const otherSpansRoute = route({
  method: "GET",
  path: "/api/v1/runs/:id/spans",
  summary: "Returns a run's spans that are not steps, such as HTTP requests and database queries, each with its step.",
  permission: "read",
  input: z.strictObject({
    id: z.string().trim(),
    step: z.string().min(1).optional().describe("Lists only the spans whose nearest step has this id."),
    limit: z.coerce.number().int().min(1).max(1000).default(500),
  }),
  output: otherSpansSchema,
  async handle({ id, step, limit }, { sql, pipeline }) {
    const { trace_id, run_id } = await findRun(sql, id);
    const found = await pipeline.dispatcher.worker.otherSpans(trace_id, run_id, { stepId: step, limit });
    return { spans: found?.spans ?? [], total: found?.total ?? 0, expired: !found };
  },
});
