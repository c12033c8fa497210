/** Estimates a call's cost, for cost limits and for backends without a price list. The collector computes its own. */
import type { ModelPrice } from "@pydantic/genai-prices";
import { priceListOf } from "../apis/providers.ts";
import type { Usage } from "../apis/reply.ts";

type Prices = typeof import("@pydantic/genai-prices");

let prices: Prices | null | undefined;
let loading: Promise<void> | undefined;

/** The price list is large, so it loads while the first call is under way. Returns undefined once it has loaded. */
export function loadPrices(): Promise<void> | undefined {
  if (prices !== undefined) return undefined;
  loading ??= import("@pydantic/genai-prices")
    .catch(() => null)
    .then((loaded) => {
      prices = loaded;
    });
  return loading;
}

/** Looking a model up costs a tenth of a whole call, so its rates are kept. Some change with the time of day. */
const CACHE_MS = 60_000;
const MAX_MODELS = 1000;
const rates = new Map<string, { price: ModelPrice | undefined; until: number }>();

function ratesOf(provider: string | undefined, model: string): ModelPrice | undefined {
  const key = `${provider} ${model}`;
  const cached = rates.get(key);
  if (!prices || (cached && cached.until > Date.now())) return cached?.price;
  if (rates.size >= MAX_MODELS) rates.clear();
  const price = prices.calcPrice({}, model, { providerId: provider && priceListOf(provider) })?.model_price;
  rates.set(key, { price, until: Date.now() + CACHE_MS });
  return price;
}

/** `provider` is known only for known hosts. Elsewhere the model's name decides. */
export function estimateUsd(provider: string | undefined, model: string, usage: Usage): number | undefined {
  const { input, output } = usage;
  if (typeof input !== "number" || typeof output !== "number") return undefined;
  const price = ratesOf(provider, model);
  if (price?.input_mtok === undefined) return undefined;

  // The size of the input picks the tier for all of the call's tokens.
  const rate = (name: string) => {
    const listed = price[name];
    return typeof listed === "object"
      ? (listed.tiers.findLast(({ start }) => input > start)?.price ?? listed.base)
      : listed;
  };
  const plain = rate("input_mtok") ?? 0;
  const writing = rate("cache_write_mtok") ?? plain;
  const [read, written, writtenForHour] = [usage.cacheRead ?? 0, usage.cacheWrite ?? 0, usage.cacheWriteHour ?? 0];
  if (read + written > input) return undefined;
  const perMillion =
    (input - read - written) * plain +
    read * (rate("cache_read_mtok") ?? plain) +
    (written - writtenForHour) * writing +
    writtenForHour * (rate("cache_write_1h_mtok") ?? writing) +
    output * (rate("output_mtok") ?? 0);
  return perMillion / 1e6 + (rate("requests_kcount") ?? 0) / 1000;
}
