/** What OpenAI's chat, Responses and embeddings APIs have in common. */
import { blob, media, type Part, text, textParts } from "./messages.ts";
import type { Reply } from "./reply.ts";

interface WirePart {
  type: string;
  text?: string;
  refusal?: string;
  image_url?: string | { url?: string };
  input_audio?: { data?: string; format?: string };
}

export type WireContent = string | WirePart[] | null | undefined;

interface Details {
  cached_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
}

export interface WireUsage {
  prompt_tokens?: number;
  prompt_tokens_details?: Details;
  completion_tokens?: number;
  completion_tokens_details?: Details;
  input_tokens?: number;
  input_tokens_details?: Details;
  output_tokens?: number;
  output_tokens_details?: Details;
  total_tokens?: number;
  /** DeepSeek adds the first of these fields, LiteLLM the second and OpenRouter the third. */
  prompt_cache_hit_tokens?: number;
  cache_creation_input_tokens?: number;
  cost?: number;
}

export const partsOf = (content: WireContent): Part[] =>
  Array.isArray(content) ? content.map(partOf) : textParts(content);

function partOf({ type, text: content, refusal, image_url: image, input_audio: audio }: WirePart): Part {
  if (content !== undefined) return text(content);
  if (refusal !== undefined) return { type: "refusal", content: refusal };
  if (image) return media("image", typeof image === "string" ? image : image.url);
  if (audio) return blob("audio", `audio/${audio.format}`, audio.data);
  return blob(type.replace(/^input_/, ""), undefined, undefined);
}

export function readUsage(reply: Reply, usage: WireUsage | null | undefined): void {
  if (!usage) return;
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const input = usage.prompt_tokens ?? usage.input_tokens;
  const output = usage.completion_tokens ?? usage.output_tokens;
  const reasoning = (usage.completion_tokens_details ?? usage.output_tokens_details)?.reasoning_tokens;
  // Some compatible servers leave reasoning out of the output count, which their total gives away.
  const isApart = reasoning && input && output !== undefined && usage.total_tokens === input + output + reasoning;
  reply.usage = {
    input,
    cacheRead: details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWrite: details?.cache_write_tokens ?? usage.cache_creation_input_tokens,
    output: isApart ? output + reasoning : output,
    reasoning,
  };
  reply.billedUsd = usage.cost;
}
