/**
 * The behaviour of the simulated providers. The model names are real, so that prices apply. All figures are invented.
 */
import type { Random } from "./random.ts";
import type { IsActive } from "./timeline.ts";

export const MODELS = {
  "gpt-4o": { provider: "openai", firstTokenMs: 480, msPerToken: 13 },
  "gpt-4o-mini": { provider: "openai", firstTokenMs: 390, msPerToken: 11 },
  "gpt-4.1-mini": { provider: "openai", firstTokenMs: 340, msPerToken: 9 },
  "claude-sonnet-4-5": { provider: "anthropic", firstTokenMs: 950, msPerToken: 17 },
  "claude-haiku-4-5": { provider: "anthropic", firstTokenMs: 420, msPerToken: 8 },
  "gemini-2.5-flash": { provider: "gcp.gemini", firstTokenMs: 520, msPerToken: 6 },
  "review-coder-14b": { provider: "vllm", firstTokenMs: 240, msPerToken: 24 },
};

export type ModelName = keyof typeof MODELS;

export interface ProviderError {
  status: number;
  type: string;
  message: string;
  retryAfterMs?: number;
}

const OVERLOADED = {
  status: 503,
  type: "server_is_overloaded",
  message: "Our servers are currently overloaded. Please try again later.",
};
const RATE_LIMITED = {
  status: 429,
  type: "rate_limit_error",
  message: "This request would exceed the rate limit for your organization of 400,000 input tokens per minute.",
  retryAfterMs: 4000,
};
const QUOTA_SPENT = {
  status: 429,
  type: "insufficient_quota",
  message: "You exceeded your current quota, please check your plan and billing details.",
};
const SERVER_ERROR = { status: 500, type: "server_error", message: "The server had an error processing your request." };

/** Returns the error with which the provider rejects this call, if it does. */
export function providerErrorOf(model: ModelName, isActive: IsActive, random: Random): ProviderError | undefined {
  const { provider } = MODELS[model];
  if (provider === "openai" && isActive("outage") && random.bool(0.85)) return OVERLOADED;
  if (provider === "anthropic" && isActive("outage") && random.bool(0.15)) return RATE_LIMITED;
  if (provider === "anthropic" && isActive("rateLimits") && random.bool(0.25)) return RATE_LIMITED;
  if (provider === "gcp.gemini" && isActive("quotaSpent")) return QUOTA_SPENT;
  return random.bool(0.002) ? SERVER_ERROR : undefined;
}

/** The share of the rate limit that is left, for the providers that report it. */
export function headroomOf(model: ModelName, isActive: IsActive, random: Random): number | undefined {
  const { provider } = MODELS[model];
  if (provider === "anthropic" && (isActive("rateLimits") || isActive("outage"))) return random.logNormal(0.06, 0.5);
  if (provider === "anthropic") return 1 - random.logNormal(0.35, 0.12);
  if (provider === "openai") return 1 - random.logNormal(isActive("badRelease") ? 0.52 : 0.25, 0.1);
  return undefined;
}

export const TOKENS_PER_MINUTE = 400_000;

const CACHE_BLOCK = 128;

/** After a conversation's first call, most of its input is read from the cache. */
export const cachedTokens = (inputTokens: number, messages: number): number =>
  messages > 2 ? Math.floor((0.8 * inputTokens) / CACHE_BLOCK) * CACHE_BLOCK : 0;

/** Estimates a token count, including the tokens that a chat template adds. */
export const tokensIn = (text: string): number => Math.ceil(text.length / 3.2) + 12;
