/** Reads the Vercel AI SDK's provider metadata, which has one object under each provider's name. */
import type { ModelFields } from "../../runs/observation.ts";
import { addMissingParts, providerUsage } from "./bodies.ts";
import { readCharges, setBill, setServedTier } from "./charges.ts";
import { readGrounding } from "./hosted-tools.ts";
import { asObject } from "./json.ts";

export const PROVIDER_METADATA = "ai.response.providerMetadata";

export function readProviderMetadata(call: ModelFields, metadata: unknown): void {
  const { gateway, ...providers } = asObject(metadata);
  // Vercel's gateway charges nothing for a call with the customer's own key, but the provider does.
  const { cost, marketCost } = asObject(gateway);
  if (Number(cost) > 0 || !Number(marketCost)) setBill(call, Number(cost ?? Number.NaN));

  for (const provider of Object.values(providers).map(asObject)) {
    const usage = asObject(provider.usage ?? provider.usageMetadata);
    const counts = providerUsage(usage);
    // Whether the SDK's counts include Gemini's thinking and tool results depends on its version.
    if (provider.usageMetadata && counts?.total !== undefined) call.usage = counts;
    else addMissingParts(call, counts);
    readCharges(call, usage);
    setServedTier(call, provider.serviceTier);
    readGrounding(call, provider.groundingMetadata);
  }
}
