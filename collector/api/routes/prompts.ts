import { z } from "zod";
import { comparePrompts } from "../../../src/reports/prompts/prompt-comparison.ts";
import { listPrompts } from "../../../src/reports/prompts/prompt-list.ts";
import { endedRunsSchema } from "../../../src/runs/breakdown-request.ts";
import { route } from "../route.ts";
import { promptComparisonSchema, promptListSchema } from "../schemas/prompts.ts";
import { labelWarnings } from "../unknown-labels.ts";

export const promptsRoute = route({
  method: "GET",
  path: "/api/v1/prompts",
  summary: "Lists the versions of the system prompt in the runs that ended in a time range.",
  permission: "read",
  input: endedRunsSchema.extend({ limit: z.coerce.number().int().min(1).max(1000).default(100) }),
  output: promptListSchema,
  handle: async (request, { config, sql }) => ({
    ...(await listPrompts(sql, request, Date.now())),
    ...(await labelWarnings(request, config, sql)),
  }),
});

const hash = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[0-9a-f]{12}$/, "expected a prompt_hash, which is 12 hex digits");

export const promptRoute = route({
  method: "GET",
  path: "/api/v1/prompts/:hash",
  summary: "Returns a prompt version's text and figures, and its difference from a baseline.",
  permission: "read",
  hidesContent: true,
  input: endedRunsSchema.extend({ hash, baseline: hash.optional().describe("The version to compare it with.") }),
  output: promptComparisonSchema,
  handle: async (request, { config, sql, pipeline, caller }) => ({
    ...(await comparePrompts(
      sql,
      request,
      caller.seesContent ? pipeline.dispatcher.worker.loadExcerpts : "hidden",
      Date.now(),
    )),
    ...(await labelWarnings(request, config, sql)),
  }),
});
