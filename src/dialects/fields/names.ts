import { GEN_AI, RUNLIGHT } from "../../contract/attributes.ts";
import { type Attributes, asString, type Text } from "../../otlp/attributes.ts";
import { isShared, type Layout } from "../../otlp/layout.ts";

/**
 * The attributes to try for each field, in order. They cover every version of the conventions and common misspellings.
 */
export const STANDARD_NAMES = {
  agent: [GEN_AI.agentName] as string[],
  conversationId: [GEN_AI.conversationId, "session.id"],
  userId: ["user.id", "enduser.id"],

  provider: [GEN_AI.provider, "gen_ai.system"],
  requestModel: [GEN_AI.requestModel] as string[],
  model: [GEN_AI.responseModel] as string[],
  responseId: [GEN_AI.responseId] as string[],
  finish: [GEN_AI.finishReasons, "gen_ai.response.finish_reason", "anthropic.message.stop_reason"],
  firstTokenSeconds: [GEN_AI.timeToFirstChunk] as string[],
  firstTokenMs: [] as string[],
  attempt: [RUNLIGHT.attempt] as string[],
  billedUsd: [RUNLIGHT.billedUsd] as string[],
  estimatedUsd: [RUNLIGHT.costUsd, "gen_ai.usage.cost"],

  inputTokens: [GEN_AI.inputTokens, "gen_ai.usage.prompt_tokens"],
  outputTokens: [GEN_AI.outputTokens, "gen_ai.usage.completion_tokens"],
  totalTokens: ["gen_ai.usage.total_tokens"],
  cacheReadTokens: [
    GEN_AI.cacheReadTokens,
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.cached_tokens",
    "gen_ai.usage.cache_read_tokens",
    "gen_ai.usage.prompt_tokens_details.cached_tokens",
  ],
  cacheWriteTokens: [
    GEN_AI.cacheWriteTokens,
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.cache_write_tokens",
    "gen_ai.usage.input_tokens.cache_write",
  ],
  cacheWriteHourTokens: [RUNLIGHT.cacheWriteHourTokens, "anthropic.usage.cache_creation.ephemeral_1h_input_tokens"],
  reasoningTokens: [
    GEN_AI.reasoningTokens,
    "gen_ai.usage.reasoning_tokens",
    "gen_ai.usage.output_tokens.reasoning",
    "gen_ai.usage.completion_tokens_details.reasoning_tokens",
  ],
  audioInputTokens: [GEN_AI.audioInputTokens, "gen_ai.usage.input_audio_tokens"],
  audioCacheReadTokens: [GEN_AI.audioCacheReadTokens] as string[],
  audioOutputTokens: [
    GEN_AI.audioOutputTokens,
    "gen_ai.usage.output_audio_tokens",
    "gen_ai.usage.completion_tokens_details.audio_tokens",
  ],
  imageInputTokens: [GEN_AI.imageInputTokens] as string[],
  imageCacheReadTokens: [GEN_AI.imageCacheReadTokens] as string[],
  imageOutputTokens: [GEN_AI.imageOutputTokens] as string[],
  videoInputTokens: [RUNLIGHT.videoInputTokens] as string[],
  videoOutputTokens: [RUNLIGHT.videoOutputTokens] as string[],
  serviceTier: [
    RUNLIGHT.serviceTier,
    "openai.response.service_tier",
    "gen_ai.openai.response.service_tier",
    "gen_ai.response.service_tier",
    "anthropic.response.service_tier",
  ],
  requestedTier: ["openai.request.service_tier", "gen_ai.openai.request.service_tier", "gen_ai.request.service_tier"],
  webSearches: [] as string[],

  system: [GEN_AI.systemInstructions] as string[],
  input: [GEN_AI.inputMessages, "gen_ai.prompt"],
  output: [GEN_AI.outputMessages, "gen_ai.completion"],
  toolDefinitions: [GEN_AI.toolDefinitions] as string[],
  /** The prefixes of input messages, output messages and tool definitions that are sent as numbered attributes. */
  inputItems: ["gen_ai.prompt."],
  outputItems: ["gen_ai.completion."],
  toolDefinitionItems: ["llm.request.functions."],
  /** The input and output of an agent span. Retrieval and other plain steps use the output names too. */
  agentInput: [GEN_AI.inputMessages] as string[],
  agentOutput: [GEN_AI.outputMessages, "gen_ai.retrieval.documents"],

  tool: [GEN_AI.toolName] as string[],
  callId: [GEN_AI.toolCallId] as string[],
  arguments: [GEN_AI.toolArguments, "gen_ai.tool.args", "gen_ai.tool.arguments", "gen_ai.tool.input"],
  result: [GEN_AI.toolResult, "gen_ai.tool.output", "gen_ai.completion"],

  errorType: ["error.type"],
  errorMessage: ["error.message", "exception.message"],
  httpStatus: ["http.response.status_code", "http.status_code"],
};

export type AttributeNames = typeof STANDARD_NAMES;

const PREFIX_FIELDS: string[] = ["inputItems", "outputItems", "toolDefinitionItems"] satisfies (keyof AttributeNames)[];

/** Keeps only the names that a record with these keys has. A model call has about ten of the hundred that are tried. */
export function namesAmong(names: AttributeNames, keys: Layout): AttributeNames {
  if (!isShared(keys)) return names;
  const present = new Set(keys);
  const isKey = (name: string) => present.has(name);
  const isPrefix = (name: string) => keys.some((key) => key.startsWith(name));
  const found = { ...names };
  for (const field of Object.keys(names) as (keyof AttributeNames)[])
    found[field] = names[field].filter(PREFIX_FIELDS.includes(field) ? isPrefix : isKey);
  return found;
}

/** The first of these attributes that is not empty, left as bytes if it came as bytes. */
export function firstValue(attributes: Attributes, keys: string[]): Text | undefined {
  for (const key of keys) {
    const value = attributes.get(key);
    if (value !== undefined && value.length > 0) return value;
  }
  return undefined;
}

export function firstText(attributes: Attributes, keys: string[]): string | undefined {
  const value = firstValue(attributes, keys);
  return value === undefined ? undefined : asString(value);
}

export function firstNumber(attributes: Attributes, keys: string[]): number | undefined {
  for (const key of keys) {
    const value = attributes.number(key);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Reads a price, a duration or a limit. A negative or absurdly large value is treated as unknown. */
export function firstNonNegative(attributes: Attributes, keys: string[]): number | undefined {
  const value = firstNumber(attributes, keys);
  return value !== undefined && value >= 0 && value < 1e12 ? value : undefined;
}

export const oneOf = <Word extends string>(words: readonly Word[], word: string | undefined): Word | undefined =>
  words.find((known) => known === word);
