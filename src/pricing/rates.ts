import type { Usage } from "../runs/step.ts";

/** US dollars per million tokens. A tier's price applies to the whole call if its input is above `start` tokens. */
export type Rate = number | { base: number; tiers: { start: number; price: number }[] };

export interface Rates {
  input?: Rate;
  cacheRead?: Rate;
  cacheWrite?: Rate;
  cacheWriteHour?: Rate;
  output?: Rate;
  reasoning?: Rate;
  /** US dollars per thousand calls. */
  requests?: Rate;
}

function priceAt(rate: Rate | undefined, inputTokens: number): number {
  if (typeof rate !== "object") return rate ?? 0;
  return rate.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? rate.base;
}

/**
 * Cache and reasoning tokens that have no rate of their own cost the same as the input or output that includes them.
 */
export function costOf(usage: Usage, rates: Rates): number {
  const input = usage.input ?? 0;
  const cacheRead = usage.cacheRead ?? 0;
  const cacheWrite = usage.cacheWrite ?? 0;
  const cacheWriteHour = usage.cacheWriteHour ?? 0;
  const reasoning = usage.reasoning ?? 0;
  const cost = (tokens: number, rate: Rate | undefined) => tokens * priceAt(rate, input);
  const perMillion =
    cost(input - cacheRead - cacheWrite, rates.input) +
    cost(cacheRead, rates.cacheRead ?? rates.input) +
    cost(cacheWrite - cacheWriteHour, rates.cacheWrite ?? rates.input) +
    cost(cacheWriteHour, rates.cacheWriteHour ?? rates.cacheWrite ?? rates.input) +
    cost((usage.output ?? 0) - reasoning, rates.output) +
    cost(reasoning, rates.reasoning ?? rates.output) +
    cost(1000, rates.requests);
  return perMillion / 1e6;
}
