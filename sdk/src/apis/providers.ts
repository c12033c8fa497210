import { memoizeByName } from "../../../src/contract/memoize.ts";

/** Providers by host, with the conventions' name and, where it differs, the price list's. */
export const PROVIDERS: { host: RegExp; name: string; priceList?: string }[] = [
  { host: /(?:^|\.)openai\.com$/, name: "openai" },
  { host: /(?:^|\.)anthropic\.com$/, name: "anthropic" },
  { host: /\.(?:openai|cognitiveservices)\.azure\.com$/, name: "azure.ai.openai", priceList: "azure" },
  { host: /\.ai\.azure\.com$/, name: "azure.ai.inference", priceList: "azure" },
  { host: /^generativelanguage\.googleapis\.com$/, name: "gcp.gemini", priceList: "google" },
  { host: /aiplatform\.googleapis\.com$/, name: "gcp.vertex_ai", priceList: "google" },
  { host: /^bedrock.*\.(?:amazonaws\.com|api\.aws)$/, name: "aws.bedrock", priceList: "aws" },
  { host: /(?:^|\.)groq\.com$/, name: "groq" },
  { host: /(?:^|\.)mistral\.ai$/, name: "mistral_ai", priceList: "mistral" },
  { host: /(?:^|\.)deepseek\.com$/, name: "deepseek" },
  { host: /(?:^|\.)x\.ai$/, name: "x_ai", priceList: "x-ai" },
  { host: /(?:^|\.)perplexity\.ai$/, name: "perplexity" },
  { host: /(?:^|\.)cohere\.(?:ai|com)$/, name: "cohere" },
  { host: /(?:^|\.)moonshot\.(?:ai|cn)$/, name: "moonshot_ai", priceList: "moonshotai" },
  { host: /(?:^|\.)openrouter\.ai$/, name: "openrouter" },
  { host: /(?:^|\.)together\.(?:ai|xyz)$/, name: "together" },
  { host: /(?:^|\.)fireworks\.ai$/, name: "fireworks" },
  { host: /(?:^|\.)cerebras\.ai$/, name: "cerebras" },
];

/** Behind a proxy the host does not identify the provider, but these two can be told by their paths. */
export const PATHS = [
  { path: "/openai/deployments/", name: "azure.ai.openai" },
  { path: "/publishers/", name: "gcp.vertex_ai" },
];

const providerOf = memoizeByName((host) => PROVIDERS.find((provider) => provider.host.test(host))?.name ?? "");

export const providerAt = (host: string, path: string): string | undefined =>
  providerOf(host) || PATHS.find((known) => path.includes(known.path))?.name;

export const priceListOf = (provider: string): string =>
  PROVIDERS.find(({ name }) => name === provider)?.priceList ?? provider;
