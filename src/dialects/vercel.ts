/** Reads the Vercel AI SDK's `ai.*` spans. From version 7, the SDK follows the GenAI conventions by default. */
import type { Attributes } from "../otlp/attributes.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { at, numberAt, providerUsage } from "./content/bodies.ts";
import { asArray, isObject } from "./content/json.ts";
import { toolCallOf } from "./content/parts.ts";
import { PROVIDER_METADATA, readProviderMetadata } from "./content/provider-metadata.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { firstText } from "./fields/names.ts";
import { includeCache } from "./fields/usage.ts";

const OPERATION = "ai.operationId";
const FUNCTION = "ai.telemetry.functionId";

const KINDS: [RegExp, Kind][] = [
  [/\.do(?:Generate|Stream)$/, "model"],
  [/\.doEmbed$/, "embeddings"],
  [/\.doRerank$/, "other"],
  [/^ai\.toolCall$/, "tool"],
  [/^ai\.(?:generate|stream)(?:Text|Object)$/, "agent"],
];

const TEXT = ["ai.response.text", "ai.response.object", "ai.result.text", "ai.result.object"];
const contextKeys = (...keys: string[]) =>
  keys.flatMap((key) => [`ai.telemetry.metadata.${key}`, `ai.settings.context.${key}`]);

function readReply(call: ObservationOf<"model">, attributes: Attributes): void {
  const text = firstText(attributes, TEXT);
  const listed = attributes.json("ai.response.toolCalls") ?? attributes.json("ai.result.toolCalls");
  if (text === undefined && listed === undefined) return;
  const toolCalls = asArray(listed).filter(isObject).map(toolCallOf);
  call.output = { role: "assistant", text: text ?? "", toolCalls, reasoning: attributes.text("ai.response.reasoning") };
}

/** Before version 6, the counts are the provider's own, and cache tokens appear only in the provider metadata. */
function completeUsage(call: ObservationOf<"model">, attributes: Attributes, metadata: unknown): void {
  const raw = providerUsage(at(metadata, "anthropic.usage"));
  const { usage } = call;
  if (!usage) return;
  if (raw) {
    call.usage = { ...raw, output: usage.output ?? raw.output, reasoning: usage.reasoning };
    return;
  }
  const isNormalised = attributes.has("ai.usage.inputTokenDetails.noCacheTokens");
  const cache = at(metadata, "anthropic") ?? at(metadata, "bedrock.usage");
  usage.cacheRead ??= numberAt(cache, ["cacheReadInputTokens"]) ?? numberAt(metadata, ["openai.cachedPromptTokens"]);
  usage.cacheWrite ??= numberAt(cache, ["cacheCreationInputTokens", "cacheWriteInputTokens"]);
  usage.reasoning ??= numberAt(metadata, ["openai.reasoningTokens"]);
  if (!isNormalised && /anthropic|bedrock/.test(call.provider ?? "")) includeCache(usage);
}

export const vercel = spanDialect({
  name: "vercel",
  matches: ({ attributes }) => attributes.has(OPERATION),
  names: {
    agent: [FUNCTION],
    conversationId: contextKeys("sessionId", "conversationId"),
    userId: contextKeys("userId"),
    provider: ["ai.model.provider"],
    requestModel: ["ai.model.id"],
    model: ["ai.response.model"],
    responseId: ["ai.response.id"],
    finish: ["ai.response.finishReason", "ai.finishReason"],
    firstTokenMs: ["ai.response.msToFirstChunk", "ai.stream.msToFirstChunk"],
    inputTokens: ["ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"],
    outputTokens: ["ai.usage.outputTokens", "ai.usage.completionTokens"],
    totalTokens: ["ai.usage.totalTokens"],
    cacheReadTokens: ["ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"],
    cacheWriteTokens: ["ai.usage.inputTokenDetails.cacheWriteTokens"],
    reasoningTokens: ["ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"],
    input: ["ai.prompt.messages"],
    toolDefinitions: ["ai.prompt.tools"],
    agentInput: ["ai.prompt"],
    tool: ["ai.toolCall.name"],
    callId: ["ai.toolCall.id"],
    arguments: ["ai.toolCall.args", "ai.toolCall.input"],
    result: ["ai.toolCall.result", "ai.toolCall.output"],
  },
  kind({ attributes }) {
    const operation = attributes.text(OPERATION) ?? "";
    return KINDS.find(([pattern]) => pattern.test(operation))?.[1] ?? "frame";
  },
  refine(observation, { attributes }) {
    if (observation.kind === "agent") {
      observation.agent = attributes.text(FUNCTION) || undefined;
      observation.output = firstText(attributes, TEXT);
    } else if (observation.kind === "model") {
      readReply(observation, attributes);
      const metadata = attributes.json(PROVIDER_METADATA);
      completeUsage(observation, attributes, metadata);
      readProviderMetadata(observation, metadata);
      if (attributes.text(OPERATION)?.includes("Object.")) observation.wantsJson = true;
    }
  },
});
