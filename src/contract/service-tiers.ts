import { memoizeByName } from "./memoize.ts";

/** The words for ordinary processing. Capacity that was bought in advance is valued at the standard price too. */
const STANDARD = /^(?:|auto|default|standard(?:_only)?|on_demand|scale|reserved|provisioned_throughput|.*unspecified)$/;

/** A tier's name without a provider's spelling, so that Vertex AI's `ON_DEMAND_FLEX` is `flex`. `""` is the standard tier. */
export const serviceTierOf = memoizeByName((reported) => {
  const name = reported.toLowerCase().slice(0, 40);
  return STANDARD.test(name) ? "" : name.replace(/^on_demand_/, "");
});

export const isDiscounted = (tier: string): boolean => tier === "flex" || tier === "batch" || tier === "offpeak";

export const isPremium = (tier: string): boolean =>
  tier === "priority" || tier === "fast" || tier === "ultrafast" || tier === "performance";
