/** Reads a raw request or response body, for emitters that send it in the provider's or the framework's own format. */
import { memoizeByName } from "../../contract/memoize.ts";
import { MEDIA_COUNTS } from "../../contract/usage.ts";
import type { ModelFields, TokenCounts } from "../../runs/observation.ts";
import { mediaCounts, readCharges, setServedTier } from "./charges.ts";
import { hostedToolsIn, readGrounding, setUses } from "./hosted-tools.ts";
import { asArray, asObject, isObject, type JsonObject, nonEmptyString } from "./json.ts";

/** The value at a dotted path. */
export const at = (value: unknown, path: string): unknown =>
  keysOf(path).reduce((inner, key) => (Array.isArray(inner) ? inner[Number(key)] : asObject(inner)[key]), value);

const keysOf = memoizeByName((path) => path.split("."));

export function numberAt(value: unknown, paths: string[]): number | undefined {
  for (const path of paths) {
    const found = at(value, path);
    if (typeof found === "number") return found;
  }
  return undefined;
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
    "input_token_details.priority_cache_read",
    "input_token_details.flex_cache_read",
    "input_token_details.cached_tokens",
    "prompt_cache_hit_tokens",
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
  ],
  cacheWrite: [
    "cache_creation_input_tokens",
    "input_token_details.cache_creation",
    "cacheWriteInputTokens",
    "prompt_tokens_details.cache_write_tokens",
    "input_tokens_details.cache_write_tokens",
  ],
  cacheWriteHour: ["cache_creation.ephemeral_1h_input_tokens", "input_token_details.ephemeral_1h_input_tokens"],
  reasoning: [
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_token_details.reasoning",
    "output_token_details.priority_reasoning",
    "output_token_details.flex_reasoning",
    "thoughtsTokenCount",
    "thoughts_token_count",
  ],
} satisfies { [Count in keyof TokenCounts]: string[] };

export function providerUsage(usage: unknown): TokenCounts | undefined {
  const counts = mediaCounts(asObject(usage));
  for (const [field, paths] of Object.entries(USAGE_PATHS)) counts[field as keyof TokenCounts] = numberAt(usage, paths);
  if (counts.input === undefined) return undefined;
  // Gemini counts what its own tools returned apart from the prompt.
  counts.input += numberAt(usage, ["toolUsePromptTokenCount", "tool_use_prompt_token_count"]) ?? 0;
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
  call.hostedTools ??= hostedToolsIn(body);
  readResponseCharges(call, body);
  call.finish ??= nonEmptyString(at(body, "incomplete_details.reason") ?? body.finish_reason ?? body.stop_reason);
  // The provider's counts win, unless the emitter's output count is higher because it was summed over a stream.
  if (usage?.input && (usage.output ?? 0) >= (call.usage?.output ?? 0))
    call.usage = { ...call.usage, ...defined(usage) };
  else addMissingParts(call, usage);
}

const PARTS = [...MEDIA_COUNTS, "cacheRead", "cacheWriteHour", "reasoning"] as const;

/** Adds the parts of the provider's counts that the emitter has no attribute for. */
export function addMissingParts({ usage }: ModelFields, provided: TokenCounts | undefined): void {
  if (!usage || !provided) return;
  for (const part of PARTS) usage[part] ??= provided[part];
}

function readResponseCharges(call: ModelFields, body: JsonObject): void {
  setServedTier(call, body.service_tier ?? body.serviceTier);
  // LangChain has the provider's own usage beside its normalised one.
  for (const usage of [body.usage_metadata ?? body.usageMetadata, body.usage ?? body.token_usage]) {
    if (isObject(usage)) readCharges(call, usage);
  }
  const candidate = asObject(asArray(body.candidates)[0] ?? body);
  readGrounding(call, candidate.groundingMetadata ?? candidate.grounding_metadata);
  setUses(call, "web_search", at(body, "tool_usage.web_search.num_requests"));
}

const defined = (counts: TokenCounts): TokenCounts =>
  Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== undefined));

const FORMAT_PATHS = ["response_format.type", "text.format.type", "config.response_mime_type"];

/** Reads a request's model and output format into `call`, and returns the request's tool definitions. */
export function readRequest(call: ModelFields, request: unknown): unknown[] {
  const body = asObject(request);
  call.requestModel ??= nonEmptyString(body.model ?? body.model_name);
  call.serviceTier ??= nonEmptyString(body.service_tier);
  if (FORMAT_PATHS.some((path) => nonEmptyString(at(body, path))?.includes("json"))) call.wantsJson = true;
  return asArray(body.tools ?? body.functions ?? at(body, "config.tools") ?? at(body, "toolConfig.tools"));
}
