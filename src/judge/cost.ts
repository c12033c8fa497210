/** What a call of the judge costs, and what it counts for in the budget where that is not known. */
import type { TokenUsage } from "../contract/usage.ts";
import type { Prices } from "../pricing/prices.ts";
import type { Prompt } from "./prompt.ts";
import type { JudgeSettings } from "./settings.ts";

export interface Estimate {
  input_tokens: number;
  /** The cost of the input alone. Nobody knows beforehand how long a model will reason. */
  input_usd: number | null;
  /** The most that the call can count for. The budget reserves this much while the call lasts. */
  max_usd: number;
}

/** US dollars per million tokens for a model with no known price. They are high, so that the budget still protects. */
export const ASSUMED_PRICE = { input: 15, output: 75 };
const BYTES_PER_TOKEN = 4;

export class JudgeCosts {
  readonly #settings: JudgeSettings;
  readonly #prices: Prices;

  constructor(settings: JudgeSettings, prices: Prices) {
    this.#settings = settings;
    this.#prices = prices;
  }

  /** Null if the model has no known price. */
  cost(usage: TokenUsage, at: number): number | null {
    const { model, url } = this.#settings;
    const call = { provider: "", host: new URL(url).hostname, model, requestModel: model, usage, startedAt: at };
    return this.#prices.cost(call)?.usd ?? null;
  }

  /** What the usage counts for in the budget. */
  charge(usage: TokenUsage, at: number): number {
    const { input = 0, output = 0 } = usage;
    return this.cost(usage, at) ?? (input * ASSUMED_PRICE.input + output * ASSUMED_PRICE.output) / 1e6;
  }

  /** No tokenizer makes more than one token of a byte, so the request's size bounds its input. */
  estimate({ body }: Prompt, at: number): Estimate {
    const bytes = Buffer.byteLength(body);
    const input = Math.ceil(bytes / BYTES_PER_TOKEN);
    return {
      input_tokens: input,
      input_usd: this.cost({ input, output: 0 }, at),
      max_usd: this.charge({ input: bytes, output: this.#settings.max_output_tokens }, at),
    };
  }
}
