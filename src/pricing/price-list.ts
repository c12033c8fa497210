/** The list prices that ship with `@pydantic/genai-prices`. Nothing is fetched. */
import { type ConditionalPrice, calcPrice, findProvider, type ModelInfo } from "@pydantic/genai-prices";
import type { Rates } from "./rates.ts";

/** The price list's ids for the providers that it does not recognise by their name in the GenAI conventions. */
const LIST_IDS = new Map([
  ["azure.ai.openai", "azure"],
  ["azure.ai.inference", "azure"],
  ["x_ai", "x-ai"],
]);

/** These servers run on the operator's own machines, so a vendor's price for the same model does not apply. */
const SELF_HOSTED = /^(?:ollama|lm_?studio|llama[._]?cpp|(?:hosted_)?vllm)/;

const listed = (model: string, providerId?: string): ModelInfo | undefined =>
  calcPrice({}, model, { providerId, timestamp: new Date(0) })?.model;

/** The reported provider is often just the client library, so the host is tried first and the model name alone last. */
export function findListed(provider: string, host: string, model: string): ModelInfo | undefined {
  if (model === "" || SELF_HOSTED.test(provider)) return undefined;
  const hosted = host === "" ? undefined : findProvider({ providerApiUrl: `https://${host}/` })?.id;
  const providerId = hosted ?? LIST_IDS.get(provider) ?? (provider || undefined);
  const [prefix = "", ...rest] = model.split("/");
  const bare = rest.join("/");
  if (bare === "") return listed(model, providerId) ?? listed(model);
  if (SELF_HOSTED.test(prefix)) return undefined;
  return listed(model, providerId) ?? listed(bare, prefix) ?? listed(bare, providerId) ?? listed(model);
}

function applies({ constraint }: ConditionalPrice, atMs: number): boolean {
  if (!constraint) return true;
  if (constraint.type === "start_date") return atMs >= Date.parse(constraint.start_date);
  const day = 86_400_000;
  const sinceStart = (ms: number) => (((ms - Date.parse(`1970-01-01T${constraint.start_time}`)) % day) + day) % day;
  return sinceStart(atMs) < sinceStart(Date.parse(`1970-01-01T${constraint.end_time}`));
}

/** Returns `undefined` for a model that is not priced by tokens, but by audio hours or pages, for example. */
export function listRates(model: ModelInfo, atMs: number): Rates | undefined {
  const { prices: all } = model;
  const prices = Array.isArray(all) ? ((all.findLast((price) => applies(price, atMs)) ?? all[0])?.prices ?? {}) : all;
  const isFree = Object.keys(prices).length === 0;
  if (!isFree && prices.input_mtok === undefined && prices.output_mtok === undefined) return undefined;
  return {
    input: prices.input_mtok,
    cacheRead: prices.cache_read_mtok,
    cacheWrite: prices.cache_write_mtok,
    cacheWriteHour: prices.cache_write_1h_mtok,
    output: prices.output_mtok,
    reasoning: prices.output_reasoning_mtok,
    requests: prices.requests_kcount,
  };
}
