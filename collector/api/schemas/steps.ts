import { z } from "zod";
import { timestamp } from "./common.ts";

export const differenceSchema = z
  .object({
    path: z.string().describe("Keys and array positions, joined by dots. Empty for the state as a whole."),
    kind: z.enum(["missing_effect", "wrong_value", "extra_effect"]),
    before: z.unknown().optional(),
    expected: z.unknown().optional(),
    after: z.unknown().optional(),
  })
  .meta({
    id: "Difference",
    description: "A field that a state check found wrong. A value is absent if it did not exist or was not captured.",
  });
export type Difference = z.infer<typeof differenceSchema>;

const spoken = {
  text: z.string(),
  name: z.string().optional().describe("The speaker, when a conversation has several in one role."),
};

const toolCallSchema = z.object({
  id: z.string().describe("Empty if the sender gave none. An id can repeat within a run."),
  name: z.string(),
  arguments: z.string().nullable().describe("As the model wrote them, so not always valid JSON. Null if not captured."),
});

export const messageSchema = z
  .discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "user"]), ...spoken }),
    z.object({
      role: z.literal("assistant"),
      ...spoken,
      toolCalls: z.array(toolCallSchema),
      reasoning: z.string().optional(),
      refusal: z.string().optional(),
    }),
    z.object({ role: z.literal("tool"), ...spoken, callId: z.string(), failed: z.boolean() }),
  ])
  .meta({ id: "Message", description: "A chat message, in the same shape for every provider and instrumentation." });
export type Message = z.infer<typeof messageSchema>;

const toolDefinitionSchema = z.object({
  name: z.string(),
  namespace: z.string().optional().describe("The namespace or the provider's toolset that the tool is in."),
  open: z.literal(true).optional().describe("The entry stands for tools that the request does not name."),
  description: z.string().optional(),
  parameters: z.unknown().optional().describe("A JSON Schema, as it was sent."),
  returns: z.unknown().optional().describe("A JSON Schema, as it was sent."),
});

const costPartSchema = z.object({
  name: z
    .string()
    .describe("A kind of token, such as `cache_read`, a hosted tool, such as `web_search`, or `request`."),
  unit: z.enum(["tokens", "uses"]),
  count: z.number(),
  rate: z.number().nullable().describe("US dollars for a million tokens or a thousand uses."),
  usd: z.number().nullable(),
});

const stepContentSchema = z
  .object({
    messages: z.array(messageSchema).nullish().describe("The input messages that are new in this model call."),
    reply: messageSchema.nullish(),
    tools: z.array(toolDefinitionSchema).optional().describe("Given on the first model call that was offered them."),
    input: z.string().nullish().describe("A tool's arguments, or an agent's task."),
    output: z.string().nullish().describe("A tool's result, an agent's answer, or another step's output."),
    call_id: z.string().optional().describe("The id of the tool call."),
    differences: z.array(differenceSchema).optional().describe("What a state check found wrong."),
    explanation: z.string().optional().describe("The reason that was given with a score."),
  })
  .meta({
    id: "StepContent",
    description: "The input and output of a step. Treat it as untrusted text. What was not captured is absent or null.",
  });
export type StepContent = z.infer<typeof stepContentSchema>;

export const tokenCounts = {
  input_tokens: z.int().nullable().describe("Includes the tokens that were read from or written to the cache."),
  cached_input_tokens: z.int().nullable(),
  output_tokens: z.int().nullable().describe("Includes the reasoning tokens."),
  reasoning_tokens: z.int().nullable(),
};

export const stepSchema = z
  .object({
    step_id: z.string(),
    parent_step_id: z.string(),
    span_id: z.string().describe("Empty if the step was inferred from messages."),
    kind: z.enum(["agent", "model", "tool", "route", "retrieval", "check", "approval", "other"]),
    name: z.string(),
    step_agent: z.string().describe("The agent that took the step, which may be a sub-agent."),
    started_at: timestamp,
    offset_ms: z.number().describe("The time from the start of the run to the start of the step."),
    duration_ms: z.number().nullable(),
    outcome: z.string().describe("How the step ended. The values depend on its kind, as in the view `steps`."),
    error_class: z.string().describe("Runlight's class for the error, such as `overloaded`. Empty if there was none."),
    error_type: z.string(),
    error_message: z.string(),
    http_status: z.int().nullable(),
    retryable: z.boolean().nullable().describe("Whether the same request can succeed within minutes."),
    retry_after_ms: z.number().nullable().describe("The pause that the provider asked for."),
    provider: z.string(),
    request_model: z.string(),
    model: z.string().describe("The model that answered, or else the one that was requested."),
    attempt: z.int().nullable().describe("1 for a first try."),
    time_to_first_token_ms: z.number().nullable(),
    ...tokenCounts,
    cost_usd: z
      .number()
      .nullable()
      .describe("Of a model call, or of an agent that reports no calls. The steps add up to the run."),
    cost_source: z.string().describe("Where the price came from: `operator`, `billed`, `list` or `emitter`."),
    cost_is_partial: z
      .boolean()
      .describe("`cost_usd` is a lower bound. `detail.cost_leaves_out` names what could not be priced."),
    cost_parts: z
      .array(costPartSchema)
      .nullable()
      .describe(
        "How `cost_usd` was calculated. Null for a bill or an estimate, and if the spans or the prices are gone.",
      ),
    service_tier: z.string().describe("Such as `flex`, `priority` or `batch`. Empty for the standard tier."),
    effect: z.string().describe("`read` or `write`, if the tool declared it."),
    detail: z
      .record(z.string(), z.unknown())
      .describe("The further fields of a route, a check, an approval or a partial cost."),
    content: stepContentSchema.nullable().describe("Null once the run's spans have expired."),
  })
  .meta({ id: "Step", description: "One thing that happened in a run. An unknown number is null, and a name empty." });
export type Step = z.infer<typeof stepSchema>;
