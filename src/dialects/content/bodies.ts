/** Reads a raw request or response body, for emitters that send it in the provider's or the framework's own format. */
import type { ModelFields, TokenCounts } from "../../runs/observation.ts";
import { asArray, asObject, type JsonObject, nonEmptyString } from "./json.ts";

/** The value at a dotted path. */
export const at = (value: unknown, path: string): unknown =>
  path.split(".").reduce((inner, key) => (Array.isArray(inner) ? inner[Number(key)] : asObject(inner)[key]), value);

export function numberAt(value: unknown, paths: string[]): number | undefined {
  return paths.map((path) => at(value, path)).find((found) => typeof found === "number");
}

/**
 * Where OpenAI chat and Responses, LangChain, Gemini and Bedrock put each count. The total is read because it shows
 * whether a count leaves out cache or reasoning tokens.
 */
const USAGE_PATHS = {
  input: ["prompt_tokens", "input_tokens", "promptTokens", "inputTokens", "promptTokenCount", "prompt_token_count"],
  output: [
    "completion_tokens",
    "output_tokens",
    "completionTokens",
    "outputTokens",
    "candidatesTokenCount",
    "candidates_token_count",
  ],
  total: ["total_tokens", "totalTokens", "totalTokenCount", "total_token_count"],
  cacheRead: [
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "input_token_details.cache_read",
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
  ],
  cacheWrite: ["cache_creation_input_tokens", "input_token_details.cache_creation", "cacheWriteInputTokens"],
  cacheWriteHour: ["cache_creation.ephemeral_1h_input_tokens"],
  reasoning: [
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_token_details.reasoning",
    "thoughtsTokenCount",
    "thoughts_token_count",
  ],
} satisfies { [Count in keyof TokenCounts]: string[] };

export function providerUsage(usage: unknown): TokenCounts | undefined {
  const counts: TokenCounts = {};
  for (const [field, paths] of Object.entries(USAGE_PATHS)) counts[field as keyof TokenCounts] = numberAt(usage, paths);
  if (counts.input === undefined) return undefined;
  const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } = asObject(usage);
  const isAnthropic = input_tokens !== undefined && (cache_read_input_tokens ?? cache_creation_input_tokens) != null;
  if (isAnthropic && counts.total === undefined) counts.input += (counts.cacheRead ?? 0) + (counts.cacheWrite ?? 0);
  return counts;
}

/** LangChain generates an id of this form when the provider gives none. */
const LANGCHAIN_RUN_ID = /^(?:lc_)?run-/;

export function readResponse(call: ModelFields, response: unknown): void {
  const generated = asObject(at(response, "generations.0.0.message"));
  const message = asObject(generated.kwargs ?? generated.data);
  const body: JsonObject = { ...asObject(message.response_metadata), ...message, ...asObject(response) };
  const usage = providerUsage(body.usage_metadata ?? body.usageMetadata ?? body.usage);
  // A model's own JSON answer may have an id or a model too.
  if (!usage && !["choices", "candidates", "generations", "stop_reason", "object"].some((key) => key in body)) return;

  const id = nonEmptyString(body.id ?? body.responseId ?? body.response_id);
  if (id && !LANGCHAIN_RUN_ID.test(id)) call.responseId ??= id;
  call.model = nonEmptyString(body.model ?? body.model_name ?? body.modelVersion ?? body.model_version) ?? call.model;
  call.billedUsd ??= numberAt(body, ["usage.cost"]);
  call.finish ??= nonEmptyString(at(body, "incomplete_details.reason") ?? body.finish_reason ?? body.stop_reason);
  // The provider's counts win, unless the emitter's output count is higher because it was summed over a stream.
  if (usage?.input && (usage.output ?? 0) >= (call.usage?.output ?? 0))
    call.usage = { ...call.usage, ...defined(usage) };
}

const defined = (counts: TokenCounts): TokenCounts =>
  Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== undefined));

const FORMAT_PATHS = ["response_format.type", "text.format.type", "config.response_mime_type"];

/** Reads a request's model and output format into `call`, and returns the request's tool definitions. */
export function readRequest(call: ModelFields, request: unknown): unknown[] {
  const body = asObject(request);
  call.requestModel ??= nonEmptyString(body.model ?? body.model_name);
  if (FORMAT_PATHS.some((path) => nonEmptyString(at(body, path))?.includes("json"))) call.wantsJson = true;
  return asArray(body.tools ?? body.functions ?? at(body, "config.tools") ?? at(body, "toolConfig.tools"));
}
