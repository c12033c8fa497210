import { z } from "zod";
import type { ModelRequest } from "../../sdk/src/apis/api.ts";
import type { Message, Part, ToolDefinition } from "../../sdk/src/apis/messages.ts";
import { FORMATS } from "../../sdk/src/replay/formats/formats.ts";
import { normaliseRequest } from "../../sdk/src/replay/normalise-request.ts";
import type { Failure, ModelStep, RecordedReply } from "../../sdk/src/replay/recording.ts";
import { GEN_AI, RUNLIGHT } from "../../src/contract/attributes.ts";
import type { Attributes } from "../../src/otlp/attributes.ts";
import { type SpanRecord, STATUS } from "../../src/otlp/record.ts";
import { completeJson, NO_CONTENT } from "./not-replayable.ts";

const partsSchema = z.array(z.looseObject({ type: z.string() }));
const messagesSchema = z.array(z.looseObject({ role: z.string(), parts: partsSchema }));
const toolsSchema = z.array(z.looseObject({ name: z.string() }));

const REPLAYABLE_PARTS = ["text", "reasoning", "refusal", "tool_call"];

function listIn<Item>(attributes: Attributes, key: string, schema: z.ZodType): Item[] {
  const value = completeJson(attributes, key, key === GEN_AI.outputMessages ? "replayed" : "compared") ?? [];
  if (!schema.safeParse(value).success) throw new Error(`${key} is not in the format that the SDK writes`);
  return value as Item[];
}

/** Reads message parts leniently. Tool calls and results are needed even from a model call that cannot be replayed. */
export function partsIn({ attributes }: SpanRecord, key: string): Part[] {
  const messages = messagesSchema.safeParse(attributes.json(key)).data ?? [];
  return messages.flatMap(({ parts }) => parts as unknown as Part[]);
}

export function failureOf({ statusCode, statusMessage, attributes }: SpanRecord): Failure | undefined {
  if (statusCode !== STATUS.error) return undefined;
  // The SDK writes the status, or `_OTHER`, for an error that has no code.
  const type = attributes.text("error.type")?.replace(/^(?:\d+|_OTHER)$/, "") ?? "";
  const [, message = statusMessage, cause] = /^(fetch failed|terminated): (.*)$/s.exec(statusMessage) ?? [];
  return { type, message, cause };
}

export function modelStepOf(span: SpanRecord, modelIds: ReadonlySet<string>) {
  const { attributes } = span;
  const api = attributes.text(RUNLIGHT.api) ?? "";
  if (attributes.text(GEN_AI.operation) === "embeddings") {
    throw new Error("the vectors of an embeddings call are not recorded. Make the call inside a wrapped tool");
  }
  if (!FORMATS.has(api)) throw new Error(`this version of Runlight cannot replay responses of the API "${api}"`);

  const request = requestIn(attributes);
  const reply = replyIn(attributes);
  const failure = failureOf(span);
  const status = attributes.number("http.response.status_code");
  const isCancelled = attributes.boolean(RUNLIGHT.cancelled) === true;
  if (request.messages.length === 0) throw new Error(`its request is missing: ${NO_CONTENT}`);
  if (reply.choices.length === 0 && !failure && !isCancelled) throw new Error("its reply was not recorded");
  if (reply.choices[0]?.finish_reason === "cancelled") {
    throw new Error("it was cancelled while it ran in the background, and a replay answers at once");
  }
  const lost = reply.choices.flatMap(({ parts }) => parts).find(({ type }) => !REPLAYABLE_PARTS.includes(type));
  if (lost)
    throw new Error(`its reply contains ${"name" in lost ? lost.name : "a file"}, whose content is not recorded`);

  return {
    kind: "model",
    name: request.model ?? "",
    input: normaliseRequest(api, request, modelIds),
    ...{ reply, status, failure, isCancelled },
    hasRetryAfter: attributes.has(RUNLIGHT.retryAfterMs),
  } satisfies Partial<ModelStep>;
}

const requestIn = (attributes: Attributes): ModelRequest => ({
  model: attributes.text(GEN_AI.requestModel),
  system: listIn<Part>(attributes, GEN_AI.systemInstructions, partsSchema),
  messages: listIn<Message>(attributes, GEN_AI.inputMessages, messagesSchema),
  tools: listIn<ToolDefinition>(attributes, GEN_AI.toolDefinitions, toolsSchema),
  temperature: attributes.number("gen_ai.request.temperature"),
  topP: attributes.number("gen_ai.request.top_p"),
  maxTokens: attributes.number(GEN_AI.maxTokens),
  wantsJson: attributes.text(GEN_AI.outputType) === "json",
});

const replyIn = (attributes: Attributes): RecordedReply => ({
  id: attributes.text(GEN_AI.responseId) ?? "replayed",
  model: attributes.text(GEN_AI.responseModel) ?? attributes.text(GEN_AI.requestModel) ?? "",
  choices: listIn<Message>(attributes, GEN_AI.outputMessages, messagesSchema),
  usage: {
    input: attributes.number(GEN_AI.inputTokens),
    cacheRead: attributes.number(GEN_AI.cacheReadTokens),
    cacheWrite: attributes.number(GEN_AI.cacheWriteTokens),
    output: attributes.number(GEN_AI.outputTokens),
    reasoning: attributes.number(GEN_AI.reasoningTokens),
  },
});
