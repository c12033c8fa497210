/**
 * Works out what a model call cost.
 *
 *     const prices = new Prices(pricesSchema.parse([{ model: "llama-3*", input: 0.2, output: 0.6 }]));
 */
import type { ModelInfo } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Cost, Usage } from "../runs/step.ts";
import { isVersionOf } from "./model-names.ts";
import { findListed, listRates } from "./price-list.ts";
import { costOf, type Rates } from "./rates.ts";

const perMillion = z.number().nonnegative();

const priceSchema = z.strictObject({
  model: z.string().regex(/^[^*]+\*?$|^\*$/, "expected a model's name, which may end in *"),
  provider: z.string().min(1).optional(),
  from: z.iso.date().optional(),
  input: perMillion,
  output: perMillion,
  cache_read: perMillion.optional(),
  cache_write: perMillion.optional(),
  cache_write_1h: perMillion.optional(),
  context_window: z.int().positive().optional(),
});

/** The operator's own prices, in US dollars per million tokens. The first that matches a call applies. */
export const pricesSchema = z.array(priceSchema).default([]);

type OperatorPrice = z.infer<typeof priceSchema>;

export interface PricedCall {
  provider: string;
  host: string;
  model: string;
  requestModel: string;
  startedAt: number;
  usage: Usage;
  billedUsd?: number;
  estimatedUsd?: number;
}

interface Entry {
  operatorPrices: OperatorPrice[];
  listed: ModelInfo | undefined;
}

const ratesOf = (price: OperatorPrice): Rates => ({
  input: price.input,
  output: price.output,
  cacheRead: price.cache_read,
  cacheWrite: price.cache_write,
  cacheWriteHour: price.cache_write_1h,
});

function matches(pattern: string, model: string): boolean {
  const [expected, name] = [pattern.toLowerCase(), model.toLowerCase()];
  return expected.endsWith("*") ? name.startsWith(expected.slice(0, -1)) : name === expected;
}

export class Prices {
  readonly #operatorPrices: OperatorPrice[];
  readonly #entries = new LRUCache<string, Entry>({ max: 5000 });
  #last: { call: PricedCall; entry: Entry } | undefined;

  constructor(operatorPrices: OperatorPrice[] = []) {
    this.#operatorPrices = operatorPrices;
  }

  /**
   * Uses the first of these that is known: the operator's price, the provider's bill, the list price at the call's
   * date, and the emitter's estimate.
   */
  cost(call: PricedCall): Cost | null {
    const { usage, startedAt } = call;
    const { operatorPrices, listed } = this.#entry(call);
    const isMetered = usage.input !== null && usage.output !== null;
    const price = operatorPrices.find(({ from }) => from === undefined || startedAt >= Date.parse(from));
    if (price && isMetered) return { usd: costOf(usage, ratesOf(price)), source: "operator" };
    if (call.billedUsd !== undefined) return { usd: call.billedUsd, source: "billed" };
    const rates = listed && listRates(listed, startedAt);
    if (rates && isMetered) return { usd: costOf(usage, rates), source: "list" };
    return call.estimatedUsd ? { usd: call.estimatedUsd, source: "emitter" } : null;
  }

  contextWindow(call: PricedCall): number | null {
    const { operatorPrices, listed } = this.#entry(call);
    return operatorPrices.find((price) => price.context_window)?.context_window ?? listed?.context_window ?? null;
  }

  /** Consecutive calls usually name the same model, and comparing the names costs less than building a cache key. */
  #entry(call: PricedCall): Entry {
    const last = this.#last?.call;
    const isSame =
      last?.model === call.model &&
      last.requestModel === call.requestModel &&
      last.provider === call.provider &&
      last.host === call.host;
    if (!this.#last || !isSame) this.#last = { call, entry: this.#lookUp(call) };
    return this.#last.entry;
  }

  #lookUp({ provider, host, model, requestModel }: PricedCall): Entry {
    const key = `${provider}\n${host}\n${model}\n${requestModel}`;
    let entry = this.#entries.get(key);
    if (!entry) {
      // The answering model may be a dated version of the requested one, or another model that a gateway fell back to.
      const names = requestModel !== "" && isVersionOf(model, requestModel) ? [model, requestModel] : [model];
      const candidates = this.#operatorPrices.filter(
        (price) => price.provider === undefined || price.provider === provider,
      );
      entry = {
        operatorPrices: candidates.filter((price) => names.some((name) => matches(price.model, name))),
        listed: findListed(provider, host, model) ?? findListed(provider, host, names[1] ?? ""),
      };
      this.#entries.set(key, entry);
    }
    return entry;
  }
}
