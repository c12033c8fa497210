/** The list prices that ship with `@pydantic/genai-prices`. Nothing is fetched. The SDK and the collector both use this. */
import type { ConditionalPrice, ModelInfo, ModelPrice, PriceVariant } from "@pydantic/genai-prices";
import { type Consumption, costOf, type ItemisedCost, type Rates, type TokenKind } from "./cost.ts";
import { isVersionOf } from "./model-names.ts";
import { ADDED_PRICES, MEDIA_PRICED_AS_TEXT, searchesBilled, TIER_FACTORS } from "./price-list-additions.ts";
import { isDiscounted, isPremium } from "./service-tiers.ts";

/** The package is passed in, because the SDK loads it only when it is needed. */
export type PriceList = Pick<typeof import("@pydantic/genai-prices"), "calcPrice" | "findProvider">;

export interface CalledModel {
  provider: string;
  host: string;
  model: string;
  requestModel: string;
}

export interface ListedModel extends ModelInfo {
  providerId: string;
  /** The kind of media that the list's price of text covers too. */
  pricedAsText: TokenKind | undefined;
}

export interface MeteredCall extends Consumption {
  startedAt: number;
  /** As `serviceTierOf` gives it. */
  serviceTier?: string;
}

/** The price list's ids for the providers that it does not recognise by their name in the GenAI conventions. */
const LIST_IDS = new Map([
  ["azure.ai.openai", "azure"],
  ["azure.ai.inference", "azure"],
  ["x_ai", "x-ai"],
]);

/** These servers run on the operator's own machines, so a vendor's price for the same model does not apply. */
const SELF_HOSTED = /^(?:ollama|lm_?studio|llama[._]?cpp|(?:hosted_)?vllm)/;

const TOKEN_KEYS: Record<TokenKind, string> = {
  input: "input_mtok",
  cache_read: "cache_read_mtok",
  cache_write: "cache_write_mtok",
  cache_write_1h: "cache_write_1h_mtok",
  audio_input: "input_audio_mtok",
  audio_cache_read: "cache_audio_read_mtok",
  image_input: "input_image_mtok",
  image_cache_read: "cache_image_read_mtok",
  video_input: "input_video_mtok",
  output: "output_mtok",
  reasoning: "output_reasoning_mtok",
  audio_output: "output_audio_mtok",
  image_output: "output_image_mtok",
  video_output: "output_video_mtok",
};

const FEE_KEYS = new Map([
  ["request", "requests_kcount"],
  ["web_search", "web_searches_kcount"],
  ["file_search", "storage_searches_kcount"],
]);

function listed(list: PriceList, name: string, providerId?: string): ListedModel | undefined {
  const found = list.calcPrice({}, name, { providerId, timestamp: new Date(0) });
  if (!found) return undefined;
  const { model, provider } = found;
  const added = ADDED_PRICES.get(model.id);
  return {
    ...model,
    prices: added && !Array.isArray(model.prices) ? { ...added, ...model.prices } : model.prices,
    providerId: provider.id,
    pricedAsText: MEDIA_PRICED_AS_TEXT.find(([pattern]) => pattern.test(model.id))?.[1],
  };
}

const BEDROCK_VENDORS = ["amazon", "meta", "mistral", "deepseek", "openai", "qwen", "cohere"];

/** OpenLLMetry cuts the vendor off a Bedrock model's id, so `amazon.nova-pro-v1:0` arrives as `nova-pro-v1:0`. */
function onBedrock(list: PriceList, provider: string, model: string): ListedModel | undefined {
  if (provider !== "aws.bedrock") return undefined;
  return BEDROCK_VENDORS.map((vendor) => listed(list, `${vendor}.${model}`, provider)).find(Boolean);
}

/** The reported provider is often just the client library, so the host is tried first and the model name alone last. */
function findByName(list: PriceList, { provider, host }: CalledModel, model: string): ListedModel | undefined {
  if (model === "" || SELF_HOSTED.test(provider)) return undefined;
  const hosted = host === "" ? undefined : list.findProvider({ providerApiUrl: `https://${host}/` })?.id;
  const providerId = hosted ?? LIST_IDS.get(provider) ?? (provider || undefined);
  const [prefix = "", ...rest] = model.split("/");
  const bare = rest.join("/");
  if (bare === "") return listed(list, model, providerId) ?? listed(list, model) ?? onBedrock(list, provider, model);
  if (SELF_HOSTED.test(prefix)) return undefined;
  return (
    listed(list, model, providerId) ??
    listed(list, bare, prefix) ??
    listed(list, bare, providerId) ??
    listed(list, model)
  );
}

/** The answering model may be a dated version of the requested one, or another model that a gateway fell back to. */
export const namesOf = ({ model, requestModel }: CalledModel): string[] =>
  requestModel !== "" && isVersionOf(model, requestModel) ? [model, requestModel] : [model];

export function findListed(list: PriceList, call: CalledModel): ListedModel | undefined {
  const [answered = "", requested = ""] = namesOf(call);
  return findByName(list, call, answered) ?? findByName(list, call, requested);
}

function applies({ constraint }: ConditionalPrice, atMs: number): boolean {
  if (!constraint) return true;
  if (constraint.type === "start_date") return atMs >= Date.parse(constraint.start_date);
  const day = 86_400_000;
  const sinceStart = (ms: number) => (((ms - Date.parse(`1970-01-01T${constraint.start_time}`)) % day) + day) % day;
  return sinceStart(atMs) < sinceStart(Date.parse(`1970-01-01T${constraint.end_time}`));
}

const inEffect = <Price extends ConditionalPrice>(prices: Price[], atMs: number): Price | undefined =>
  prices.findLast((price) => applies(price, atMs)) ?? prices[0];

const standardPrices = ({ prices }: ModelInfo, atMs: number): ModelPrice =>
  Array.isArray(prices) ? (inEffect(prices, atMs)?.prices ?? {}) : prices;

/** A long input raises the price of all the call's tokens. */
function priceIn(prices: ModelPrice, key: string, { usage }: MeteredCall): number | undefined {
  const price = prices[key];
  if (typeof price !== "object") return price;
  return price.tiers.findLast(({ start }) => (usage.input ?? 0) > start)?.price ?? price.base;
}

function variantsOf({ price_variants = [], providerId }: ListedModel, tier: string): PriceVariant[] {
  // Google charges the same for flex as for batch, and the list has only batch.
  const name = providerId === "google" && tier === "flex" ? "batch" : tier;
  return price_variants
    .filter(({ when }) => (when.service_tier ?? when.processing) === name)
    .sort((a, b) => startOf(a) - startOf(b));
}

const startOf = ({ constraint }: ConditionalPrice): number =>
  constraint?.type === "start_date" ? Date.parse(constraint.start_date) : 0;

type PriceByKey = (key: string) => number | undefined;

/** Returns `undefined` if the tier's prices are not known. */
function tierPrices(model: ListedModel, call: MeteredCall, standard: PriceByKey): PriceByKey | undefined {
  const { serviceTier = "", startedAt } = call;
  const variant = inEffect(variantsOf(model, serviceTier), startedAt);
  if (!variant) {
    const factors = TIER_FACTORS.get(`${model.providerId} ${serviceTier}`);
    if (!factors) return undefined;
    return (key) => {
      const price = standard(key);
      if (price === undefined || !key.endsWith("_mtok")) return price;
      return price * (key.endsWith("read_mtok") ? (factors.cacheRead ?? factors.tokens) : factors.tokens);
    };
  }
  // The list has a tier's prices only from the day on which they were checked. Before it, the same ratio is assumed.
  const whenChecked = standardPrices(model, Math.max(startOf(variant), startedAt));
  return (key) => {
    const [price, then, later] = [priceIn(variant.prices, key, call), standard(key), priceIn(whenChecked, key, call)];
    return price !== undefined && then && later ? price * (then / later) : (price ?? then);
  };
}

/**
 * Returns `undefined` for a model that is priced by something other than tokens, such as audio hours or pages, and for
 * a discount of unknown size, because the standard price would then be neither right nor a lower bound.
 */
export function listRates(model: ListedModel, call: MeteredCall): Rates | undefined {
  const prices = standardPrices(model, call.startedAt);
  const hasTokenPrices = prices.input_mtok !== undefined || prices.output_mtok !== undefined;
  if (!hasTokenPrices) return Object.keys(prices).length === 0 ? FREE : undefined;

  const tier = call.serviceTier ?? "";
  const standard: PriceByKey = (key) => priceIn(prices, key, call);
  const ofTier = tier === "" ? standard : tierPrices(model, call, standard);
  if (!ofTier && isDiscounted(tier)) return undefined;
  const price = ofTier ?? standard;
  return {
    perMillion: (kind) =>
      price(TOKEN_KEYS[kind]) ??
      (kind === model.pricedAsText ? price(kind.endsWith("input") ? "input_mtok" : "output_mtok") : undefined),
    perThousand: (name) => price(FEE_KEYS.get(name) ?? ""),
    isBelowTier: !ofTier && isPremium(tier),
  };
}

const FREE: Rates = { perMillion: () => 0, perThousand: () => undefined };

/** The call's cost at `rates`, with its searches counted as the provider bills them for this model. */
export function costAt(rates: Rates, call: Consumption, model: string): ItemisedCost {
  const made = call.hostedTools?.web_search ?? 0;
  const web_search = searchesBilled(model, made);
  if (web_search === made) return costOf(call, rates);
  return costOf({ usage: call.usage, hostedTools: { ...call.hostedTools, web_search } }, rates);
}
