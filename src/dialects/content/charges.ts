/** Reads what a provider's usage object says about the price, apart from the main token counts. */
import type { ModelFields, TokenCounts } from "../../runs/observation.ts";
import { setUses } from "./hosted-tools.ts";
import { asObject, type JsonObject, nonEmptyString } from "./json.ts";

const asNumber = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

/** OpenAI and LangChain have an object with a count for each modality, and Gemini has a list. */
function countOf(details: unknown, modality: "audio" | "image" | "video"): number | undefined {
  if (!details) return undefined;
  if (!Array.isArray(details)) return asNumber(asObject(details)[`${modality}_tokens`] ?? asObject(details)[modality]);
  const entry = details.map(asObject).find((item) => String(item.modality).toLowerCase() === modality);
  // One count of zero records that the modalities are known.
  return asNumber(entry?.tokenCount ?? entry?.token_count) ?? (modality === "audio" ? 0 : undefined);
}

const firstOf = (usage: JsonObject, keys: string[]): unknown => usage[keys.find((key) => usage[key]) ?? ""];

const INPUT_DETAILS = ["prompt_tokens_details", "input_tokens_details", "input_token_details", "promptTokensDetails"];
const CACHE_DETAILS = ["cache_tokens_details", "cacheTokensDetails"];
const OUTPUT_DETAILS = [
  "completion_tokens_details",
  "output_tokens_details",
  "output_token_details",
  "candidates_tokens_details",
  "candidatesTokensDetails",
  "response_tokens_details",
  "responseTokensDetails",
];

export function mediaCounts(usage: JsonObject): TokenCounts {
  const input = firstOf(usage, INPUT_DETAILS);
  const cache = firstOf(usage, CACHE_DETAILS) ?? asObject(input).cached_tokens_details;
  const output = firstOf(usage, OUTPUT_DETAILS);
  return {
    audioInput: countOf(input, "audio"),
    audioCacheRead: countOf(cache, "audio"),
    audioOutput: countOf(output, "audio"),
    imageInput: countOf(input, "image"),
    imageCacheRead: countOf(cache, "image"),
    imageOutput: countOf(output, "image"),
    videoInput: countOf(input, "video"),
    videoOutput: countOf(output, "video"),
  };
}

/** xAI states its charge as a whole number of these. */
const TICKS_PER_USD = 1e10;

function billOf(usage: JsonObject): number | undefined {
  const ticks = asNumber(usage.cost_in_usd_ticks);
  if (ticks !== undefined) return ticks / TICKS_PER_USD;
  const cost = asNumber(usage.cost) ?? asNumber(asObject(usage.cost).total_cost);
  if (cost === undefined) return undefined;
  // With the customer's own key, OpenRouter's `cost` is only its fee, and the provider bills the rest.
  const details = asObject(usage.cost_details ?? usage.costDetails);
  const upstream = asNumber(details.upstream_inference_cost ?? details.upstreamInferenceCost);
  const hasOwnKey = usage.is_byok ?? (upstream ?? 0) > 2 * cost;
  if (!hasOwnKey) return cost;
  return upstream === undefined ? undefined : cost + upstream;
}

export function setBill(call: ModelFields, usd: number | undefined): void {
  if (usd !== undefined && usd >= 0 && usd < 1e12) call.billedUsd ??= usd;
}

/** The tier that served a call replaces the requested one. The result of a batch names the standard tier. */
export function setServedTier(call: ModelFields, tier: unknown): void {
  // Bedrock has an object.
  const name = nonEmptyString(tier) ?? nonEmptyString(asObject(tier).type);
  if (name !== undefined && call.serviceTier !== "batch") call.serviceTier = name;
}

export function readCharges(call: ModelFields, usage: JsonObject): void {
  setBill(call, billOf(usage));
  const tier = usage.service_tier ?? usage.serviceTier ?? usage.traffic_type ?? usage.trafficType;
  // Anthropic's fast mode costs more, like a tier.
  setServedTier(call, usage.speed === "fast" ? "fast" : tier);
  setUses(call, "web_search", asObject(usage.server_tool_use ?? usage.server_tool_use_details).web_search_requests);
}
