import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { Span } from "../tracing/span.ts";

export type HeaderReader = (name: string) => string | null | undefined;

/** Each attribute takes the first of its headers that is present. */
const RATE_LIMITS = Object.entries({
  [RUNLIGHT.requestsLimit]: ["x-ratelimit-limit-requests", "anthropic-ratelimit-requests-limit"],
  [RUNLIGHT.requestsRemaining]: ["x-ratelimit-remaining-requests", "anthropic-ratelimit-requests-remaining"],
  [RUNLIGHT.tokensLimit]: ["x-ratelimit-limit-tokens", "anthropic-ratelimit-tokens-limit"],
  [RUNLIGHT.tokensRemaining]: ["x-ratelimit-remaining-tokens", "anthropic-ratelimit-tokens-remaining"],
});

const amount = (value: string | null | undefined): number | undefined =>
  value && Number(value) >= 0 ? Number(value) : undefined;

export function recordRateLimits(span: Span, header: HeaderReader): void {
  for (const [attribute, [first = "", second]] of RATE_LIMITS) {
    span.set(attribute, amount(header(first) ?? (second && header(second))));
  }
}

/** LiteLLM sends 0 when it does not know the cost: at the start of a stream, or for a model without a price. */
export const billedUsd = (header: HeaderReader): number | undefined =>
  amount(header("x-litellm-response-cost")) || undefined;

export function retryAfterMs(header: HeaderReader): number | undefined {
  const after = header("retry-after");
  const inSeconds = after ? (amount(after) ?? Math.max(0, Date.parse(after) - Date.now()) / 1000) : Number.NaN;
  return amount(header("retry-after-ms")) ?? (Number.isNaN(inSeconds) ? undefined : inSeconds * 1000);
}

/**
 * The attempt number that OpenAI's and Anthropic's clients send. LangChain does its own retries, so with it the header
 * is always 0.
 */
export function attemptOf(header: HeaderReader): number | undefined {
  const retries = amount(header("x-stainless-retry-count"));
  if (retries === undefined || (retries === 0 && header("user-agent")?.includes("langchain"))) return undefined;
  return retries + 1;
}

/** Reads a request's headers in any of their forms, without using up one that can be read only once. */
export function headerReaderOf(headers: RequestInit["headers"]): HeaderReader {
  if (typeof (headers as Headers | undefined)?.get === "function") return (name) => (headers as Headers).get(name);
  const entries = Array.isArray(headers) ? headers : Object.entries(headers ?? {});
  return (name) => entries.find(([key]) => String(key).toLowerCase() === name)?.[1]?.toString();
}
