/** The prices that the operator states in the config file. */
import { z } from "zod";
import { type Rates, TOKEN_KINDS, type TokenKind } from "../contract/cost.ts";
import type { MeteredCall } from "../contract/price-list.ts";
import { isPremium, serviceTierOf } from "../contract/service-tiers.ts";

const usd = z.number().nonnegative();
const tokenPrices = Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, usd.optional()]));

const priceSchema = z.strictObject({
  model: z.string().regex(/^[^*]+\*?$|^\*$/, "expected a model's name, which may end in *"),
  provider: z.string().min(1).optional(),
  service_tier: z.string().min(1).optional(),
  from: z.iso.date().optional(),
  ...(tokenPrices as Record<TokenKind, z.ZodOptional<typeof usd>>),
  input: usd,
  output: usd,
  hosted_tools: z.record(z.string().min(1), usd).optional(),
  context_window: z.int().positive().optional(),
});

/** US dollars per million tokens, and per thousand uses of a hosted tool. The first entry that matches a call applies. */
export const pricesSchema = z.array(priceSchema).default([]);

export type OperatorPrice = z.infer<typeof priceSchema>;

export function isForModel(price: OperatorPrice, provider: string, names: string[]): boolean {
  if (price.provider !== undefined && price.provider !== provider) return false;
  const pattern = price.model.toLowerCase();
  return names.some((name) =>
    pattern.endsWith("*") ? name.toLowerCase().startsWith(pattern.slice(0, -1)) : name.toLowerCase() === pattern,
  );
}

export const isForCall = (
  { from, service_tier }: OperatorPrice,
  { startedAt, serviceTier = "" }: MeteredCall,
): boolean =>
  (from === undefined || startedAt >= Date.parse(from)) &&
  (service_tier === undefined || serviceTierOf(service_tier) === serviceTier);

export const operatorRates = (price: OperatorPrice, { serviceTier = "" }: MeteredCall): Rates => ({
  perMillion: (kind) => price[kind],
  perThousand: (name) =>
    price.hosted_tools && Object.hasOwn(price.hosted_tools, name) ? price.hosted_tools[name] : undefined,
  isBelowTier: price.service_tier === undefined && isPremium(serviceTier),
});
