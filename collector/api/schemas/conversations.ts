import { z } from "zod";
import { contentState, timestamp, warnings } from "./common.ts";
import { runSchema } from "./runs.ts";

const summarySchema = z
  .object({
    conversation_id: z.string(),
    user_id: z.string().describe("The user of the first turn that names one."),
    agents: z.array(z.string()),
    started_at: timestamp,
    ended_at: timestamp,
    runs: z.int().describe("The stored turns. No figure here is weighted for sampling."),
    failed_runs: z.int(),
    suspect_runs: z.int(),
    cost_usd: z.number().nullable().describe("A lower bound, if there are `unpriced_calls` or it is `sampled`."),
    unpriced_calls: z.int().describe("Answered model calls that are missing from `cost_usd`, wholly or in part."),
    sampled: z.boolean().describe("Its traces were sampled, so turns may be missing."),
  })
  .meta({ id: "ConversationSummary", description: "A row of the view `conversations`." });
export type ConversationSummary = z.infer<typeof summarySchema>;

export const conversationListSchema = z
  .object({ conversations: z.array(summarySchema), total: z.int().describe("How many match, on all pages."), warnings })
  .meta({ id: "ConversationList", description: "One page of the conversations in which a run matches." });
export type ConversationList = z.infer<typeof conversationListSchema>;

const turnSchema = z
  .object({
    number: z.int().describe("The turn's place in the whole conversation, from 1."),
    run: runSchema,
    content: contentState,
    asked: z.string().nullable().describe("What the user said at the start of the run."),
    answered: z.string().nullable().describe("The run's closing message."),
    is_cut: z.boolean().describe("One of the texts was cut at 8,000 characters."),
    later_messages: z.int().describe("How many other messages the user sent later in the run."),
    findings: z
      .array(
        z.object({
          step_id: z.string(),
          label: z.string(),
          severity: z.enum(["info", "warning", "error"]),
          is_first_cause: z.boolean(),
          message: z.string(),
        }),
      )
      .describe("The first cause, and then the most severe findings, up to 10."),
    finding_count: z.int(),
  })
  .meta({ id: "Turn", description: "One run of a conversation." });
export type Turn = z.infer<typeof turnSchema>;

export const conversationSchema = z
  .object({
    conversation: summarySchema,
    offset: z.int().describe("How many turns come before this page."),
    turns: z.array(turnSchema),
  })
  .meta({ id: "Conversation", description: "A conversation, with one page of its turns in order." });
export type Conversation = z.infer<typeof conversationSchema>;
