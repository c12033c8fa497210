import { z } from "zod";
import { describeConversation, listConversations } from "../../../src/reports/conversations.ts";
import { runFilterSchema } from "../../../src/runs/run-filter.ts";
import { route } from "../route.ts";
import { conversationListSchema, conversationSchema } from "../schemas/conversations.ts";
import { labelWarnings } from "../unknown-labels.ts";

const limit = (most: number) => z.coerce.number().int().min(1).max(most);

export const conversationsRoute = route({
  method: "GET",
  path: "/api/v1/conversations",
  summary: "Lists the conversations in which a run matches the filters, by the latest such run.",
  permission: "read",
  input: runFilterSchema.omit({ sort: true }).extend({ limit: limit(500).default(50) }),
  output: conversationListSchema,
  handle: async (filter, { config, sql }) => ({
    ...(await listConversations(sql, filter, Date.now())),
    ...(await labelWarnings(filter, config, sql)),
  }),
});

export const conversationRoute = route({
  method: "GET",
  path: "/api/v1/conversations/:id",
  summary: "Returns a conversation's turns in order, from any time, with what was asked and answered.",
  permission: "read",
  hidesContent: true,
  input: z.strictObject({
    id: z.string(),
    limit: limit(100).default(20),
    offset: z.coerce.number().int().min(0).optional(),
    run: z.string().optional().describe("Without an offset, returns the page that has the run with this id."),
  }),
  output: conversationSchema,
  handle: (request, { sql, pipeline, caller }) =>
    describeConversation(sql, request, caller.seesContent ? pipeline.dispatcher.worker.loadExcerpts : "hidden"),
});
