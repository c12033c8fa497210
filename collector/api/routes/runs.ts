import { z } from "zod";
import { describeRun } from "../../../src/reports/run-detail.ts";
import { listRuns } from "../../../src/reports/run-list.ts";
import { runFilterSchema } from "../../../src/runs/run-filter.ts";
import { route } from "../route.ts";
import { runDetailSchema, runListSchema } from "../schemas/runs.ts";
import { warnOfUnknownLabels } from "../unknown-labels.ts";

export const runsRoute = route({
  method: "GET",
  path: "/api/v1/runs",
  summary: "Lists runs. A filter that is given several times matches any of its values.",
  permission: "read",
  input: runFilterSchema,
  output: runListSchema,
  async handle(filter, { config, sql }) {
    const list = await listRuns(sql, filter, Date.now());
    const labels = [filter.label ?? [], filter.cause ?? []].flat();
    return { ...list, ...(await warnOfUnknownLabels(labels, config.policy, sql)) };
  },
});

export const runRoute = route({
  method: "GET",
  path: "/api/v1/runs/:id",
  summary: "Returns one run with its steps, their content and its findings.",
  permission: "read",
  input: z.object({ id: z.string().trim() }),
  output: runDetailSchema,
  handle: ({ id }, { sql, pipeline }) =>
    describeRun(sql, id, (traceId, runId) => pipeline.dispatcher.worker.loadRun(traceId, runId)),
});
