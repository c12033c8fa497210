import { memoizeByName } from "../../../src/contract/memoize.ts";

/** Providers by host, with the conventions' name. */
export const PROVIDERS: { host: RegExp; name: string }[] = [
  { host: /(?:^|\.)openai\.com$/, name: "openai" },
  { host: /(?:^|\.)anthropic\.com$/, name: "anthropic" },
  { host: /\.(?:openai|cognitiveservices)\.azure\.com$/, name: "azure.ai.openai" },
  { host: /\.ai\.azure\.com$/, name: "azure.ai.inference" },
  { host: /^generativelanguage\.googleapis\.com$/, name: "gcp.gemini" },
  { host: /aiplatform\.googleapis\.com$/, name: "gcp.vertex_ai" },
  { host: /^bedrock.*\.(?:amazonaws\.com|api\.aws)$/, name: "aws.bedrock" },
  { host: /(?:^|\.)groq\.com$/, name: "groq" },
  { host: /(?:^|\.)mistral\.ai$/, name: "mistral_ai" },
  { host: /(?:^|\.)deepseek\.com$/, name: "deepseek" },
  { host: /(?:^|\.)x\.ai$/, name: "x_ai" },
  { host: /(?:^|\.)perplexity\.ai$/, name: "perplexity" },
  { host: /(?:^|\.)cohere\.(?:ai|com)$/, name: "cohere" },
  { host: /(?:^|\.)moonshot\.(?:ai|cn)$/, name: "moonshot_ai" },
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
