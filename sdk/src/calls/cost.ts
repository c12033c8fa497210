/** Estimates a call's cost, for cost limits and for backends without a price list. The collector runs the same code. */
import {
  type CalledModel,
  costAt,
  findListed,
  type ListedModel,
  listRates,
  type PriceList,
} from "../../../src/contract/price-list.ts";
import { serviceTierOf } from "../../../src/contract/service-tiers.ts";
import type { Reply } from "../apis/reply.ts";

let prices: PriceList | null | undefined;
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

/** Looking a model up costs a tenth of a whole call, so the result is kept. */
const MAX_MODELS = 1000;
const models = new Map<string, ListedModel | undefined>();

function listedModel(list: PriceList, called: CalledModel): ListedModel | undefined {
  const key = `${called.provider} ${called.host} ${called.model} ${called.requestModel}`;
  if (models.has(key)) return models.get(key);
  if (models.size >= MAX_MODELS) models.clear();
  return models.set(key, findListed(list, called)).get(key);
}

/** `called` must name the model as the span does. If a part of the call has no list price, the result is a lower bound. */
export function estimateUsd(
  called: CalledModel,
  { usage, serviceTier, hostedTools }: Pick<Reply, "usage"> & Partial<Reply>,
  startedAt: number,
): number | undefined {
  if (!prices || typeof usage.input !== "number" || typeof usage.output !== "number") return undefined;
  const model = listedModel(prices, called);
  const tier = typeof serviceTier === "string" ? serviceTierOf(serviceTier) : "";
  const call = { usage, hostedTools, startedAt, serviceTier: tier };
  const rates = model && listRates(model, call);
  const usd = rates && costAt(rates, call, called.model).usd;
  // A faulty server may put anything where a count belongs.
  return Number.isFinite(usd) ? usd : undefined;
}
