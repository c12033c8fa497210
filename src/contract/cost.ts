/** Divides a model call into the parts that have a price of their own, and adds them up. */
import type { HostedToolUses, TokenUsage } from "./usage.ts";

/** The kinds of token, as the config file names them. Every token of a call is of exactly one kind. */
export const TOKEN_KINDS = [
  "input",
  "cache_read",
  "cache_write",
  "cache_write_1h",
  "audio_input",
  "audio_cache_read",
  "image_input",
  "image_cache_read",
  "video_input",
  "output",
  "reasoning",
  "audio_output",
  "image_output",
  "video_output",
] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

/** The prices of one call in US dollars. `undefined` means that no price is stated. */
export interface Rates {
  perMillion(kind: TokenKind): number | undefined;
  /** Takes the name of a hosted tool, or `request` for a fee on every call. */
  perThousand(name: string): number | undefined;
  /** These are the standard prices, and the call's service tier costs more by an unknown amount. */
  isBelowTier?: boolean;
}

export interface Consumption {
  /** `total` is the sender's, and may exceed the input and output together. */
  usage: { [Count in keyof TokenUsage | "total"]?: number | null };
  hostedTools?: HostedToolUses;
}

export interface CostPart {
  /** A kind of token, the name of a hosted tool, or `request`. */
  name: string;
  unit: "tokens" | "uses";
  count: number;
  /** For a million tokens or a thousand uses. */
  rate: number | null;
  usd: number | null;
}

export interface ItemisedCost {
  usd: number;
  parts: CostPart[];
  /**
   * What `usd` leaves out, which makes it a lower bound: the name of a part that has no price of its own, or
   * `service_tier`, `media_tokens` or `other_tokens`.
   */
  missing: string[];
}

/** A kind that has no price costs the same as the first of these that has one. */
const FALLBACKS: Record<TokenKind, TokenKind[]> = {
  input: [],
  cache_read: ["input"],
  cache_write: ["input"],
  cache_write_1h: ["cache_write", "input"],
  audio_input: ["input"],
  audio_cache_read: ["cache_read", "audio_input", "input"],
  image_input: ["input"],
  image_cache_read: ["cache_read", "image_input", "input"],
  video_input: ["input"],
  output: [],
  reasoning: ["output"],
  audio_output: ["output"],
  image_output: ["output"],
  video_output: ["output"],
};

/** These usually cost several times as much as text, so the price of text is only a lower bound for them. */
const COSTS_MORE_THAN_TEXT = new Set<TokenKind>(["audio_input", "audio_output", "image_output", "video_output"]);

const rateOf = (kind: TokenKind, rates: Rates): number =>
  FALLBACKS[kind].reduce((rate, other) => rate ?? rates.perMillion(other), rates.perMillion(kind)) ?? 0;

/** Returns a function that takes a number of tokens out of `tokens`, but never more than are left. */
function takeFrom(tokens: number): (wanted: number | null | undefined) => number {
  let left = tokens;
  return (wanted) => {
    const taken = Math.max(0, Math.min(left, wanted ?? 0));
    left -= taken;
    return taken;
  };
}

function countsByKind(usage: Consumption["usage"]): Record<TokenKind, number> {
  const fromInput = takeFrom(usage.input ?? 0);
  const fromCache = takeFrom(fromInput(usage.cacheRead));
  const fromWrites = takeFrom(fromInput(usage.cacheWrite));
  const fromOutput = takeFrom(usage.output ?? 0);
  const [audio, image] = [usage.audioInput ?? 0, usage.imageInput ?? 0];
  const audio_input = fromInput(audio - (usage.audioCacheRead ?? 0));
  const image_input = fromInput(image - (usage.imageCacheRead ?? 0));
  // The order matters, because text is what the other kinds leave. Media that the uncached input has no room for was cached.
  return {
    audio_input,
    image_input,
    video_input: fromInput(usage.videoInput),
    input: fromInput(Infinity),
    audio_cache_read: fromCache(Math.max(usage.audioCacheRead ?? 0, audio - audio_input)),
    image_cache_read: fromCache(Math.max(usage.imageCacheRead ?? 0, image - image_input)),
    cache_read: fromCache(Infinity),
    cache_write_1h: fromWrites(usage.cacheWriteHour),
    cache_write: fromWrites(Infinity),
    audio_output: fromOutput(usage.audioOutput),
    image_output: fromOutput(usage.imageOutput),
    video_output: fromOutput(usage.videoOutput),
    reasoning: fromOutput(usage.reasoning),
    output: fromOutput(Infinity),
  };
}

/** Whether the model answers in media that cost more than text, and the sender does not say how much of it there was. */
function lacksMediaCounts(usage: Consumption["usage"], rates: Rates): boolean {
  const { audioInput, audioOutput, imageInput, imageOutput, videoOutput } = usage;
  if ((audioInput ?? audioOutput ?? imageInput ?? imageOutput ?? videoOutput ?? null) !== null) return false;
  const media =
    rates.perMillion("audio_output") ?? rates.perMillion("image_output") ?? rates.perMillion("video_output");
  return media !== undefined && media > rateOf("output", rates);
}

export function costOf({ usage, hostedTools }: Consumption, rates: Rates): ItemisedCost {
  const parts: CostPart[] = [];
  const missing: string[] = [];
  const counts = countsByKind(usage);
  let microUsd = 0;
  for (const name of TOKEN_KINDS) {
    const count = counts[name];
    if (count === 0) continue;
    const rate = rateOf(name, rates);
    microUsd += count * rate;
    parts.push({ name, unit: "tokens", count, rate, usd: (count * rate) / 1e6 });
    if (COSTS_MORE_THAN_TEXT.has(name) && rates.perMillion(name) === undefined) missing.push(name);
  }

  const uses = hostedTools ? Object.entries(hostedTools) : [];
  if (rates.perThousand("request") !== undefined) uses.push(["request", 1]);
  for (const [name, count] of uses) {
    const rate = rates.perThousand(name) ?? null;
    microUsd += count * (rate ?? 0) * 1000;
    parts.push({ name, unit: "uses", count, rate, usd: rate === null ? null : (count * rate) / 1000 });
    if (rate === null) missing.push(name);
  }

  if (rates.isBelowTier) missing.push("service_tier");
  if (lacksMediaCounts(usage, rates)) missing.push("media_tokens");
  if ((usage.total ?? 0) > (usage.input ?? 0) + (usage.output ?? 0)) missing.push("other_tokens");
  return { usd: microUsd / 1e6, parts, missing };
}
