/**
 * Works out what a model call cost.
 *
 *     const prices = new Prices(pricesSchema.parse([{ model: "llama-3*", input: 0.2, output: 0.6 }]));
 */
import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import type { Rates } from "../contract/cost.ts";
import {
  type CalledModel,
  costAt,
  findListed,
  type ListedModel,
  listRates,
  type MeteredCall,
  namesOf,
} from "../contract/price-list.ts";
import type { Cost } from "../runs/step.ts";
import { isForCall, isForModel, type OperatorPrice, operatorRates } from "./operator-prices.ts";

export { pricesSchema } from "./operator-prices.ts";

export interface PricedCall extends CalledModel, MeteredCall {
  billedUsd?: number;
  estimatedUsd?: number;
}

interface Entry {
  operatorPrices: OperatorPrice[];
  listed: ListedModel | undefined;
}

function calculated(source: Cost["source"], call: PricedCall, rates: Rates | undefined): Cost | undefined {
  if (!rates || typeof call.usage.input !== "number" || typeof call.usage.output !== "number") return undefined;
  const { usd, parts, missing } = costAt(rates, call, call.model);
  return { usd, source, parts, missing };
}

const stated = (source: Cost["source"], usd: number): Cost => ({ usd, source, parts: [], missing: [] });

export class Prices {
  readonly #operatorPrices: OperatorPrice[];
  readonly #entries = new LRUCache<string, Entry>({ max: 5000 });
  #last: { call: PricedCall; entry: Entry } | undefined;

  constructor(operatorPrices: OperatorPrice[] = []) {
    this.#operatorPrices = operatorPrices;
  }

  /**
   * Uses the first of these that is known: the operator's price, the provider's bill, the list price at the call's
   * date, and the emitter's estimate. A bill also wins over an operator's price that covers only a part of the call.
   */
  cost(call: PricedCall): Cost | null {
    const { operatorPrices, listed } = this.#entry(call);
    const price = operatorPrices.find((candidate) => isForCall(candidate, call));
    const own = price && calculated("operator", call, operatorRates(price, call));
    if (call.billedUsd !== undefined && own?.missing.length !== 0) return stated("billed", call.billedUsd);
    return (
      own ??
      calculated("list", call, listed && listRates(listed, call)) ??
      (call.estimatedUsd ? stated("emitter", call.estimatedUsd) : null)
    );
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

  #lookUp(call: PricedCall): Entry {
    const key = `${call.provider}\n${call.host}\n${call.model}\n${call.requestModel}`;
    let entry = this.#entries.get(key);
    if (!entry) {
      entry = {
        operatorPrices: this.#operatorPrices.filter((price) => isForModel(price, call.provider, namesOf(call))),
        listed: findListed({ calcPrice, findProvider }, call),
      };
      this.#entries.set(key, entry);
    }
    return entry;
  }
}
