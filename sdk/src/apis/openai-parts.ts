/** What OpenAI's chat, Responses and embeddings APIs have in common. */
import { blob, media, type Part, text, textParts } from "./messages.ts";
import { type Reply, total } from "./reply.ts";

interface WirePart {
  type: string;
  text?: string;
  refusal?: string;
  image_url?: string | { url?: string };
  audio_url?: string;
  file_url?: string;
  input_audio?: { data?: string; format?: string };
}

export type WireContent = string | WirePart[] | null | undefined;

interface Details {
  cached_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
  audio_tokens?: number;
  image_tokens?: number;
  video_tokens?: number;
}

/** What a gateway or a provider adds to the usage to say what it charged. */
export interface WireBill {
  /** OpenRouter gives a number and Perplexity an object. */
  cost?: number | { total_cost?: number };
  /** With the user's own provider key, OpenRouter's `cost` is only its fee. */
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number };
  /** xAI's unit, of which a dollar has ten billion. */
  cost_in_usd_ticks?: number;
}

export interface WireUsage extends WireBill {
  prompt_tokens?: number;
  prompt_tokens_details?: Details;
  completion_tokens?: number;
  completion_tokens_details?: Details;
  input_tokens?: number;
  input_tokens_details?: Details;
  output_tokens?: number;
  output_tokens_details?: Details;
  total_tokens?: number;
  /** DeepSeek adds the first of these fields, and LiteLLM the second. */
  prompt_cache_hit_tokens?: number;
  cache_creation_input_tokens?: number;
}

export const partsOf = (content: WireContent): Part[] =>
  Array.isArray(content) ? content.map(partOf) : textParts(content);

function partOf(part: WirePart): Part {
  const { type, text: content, refusal, image_url: image, input_audio: audio } = part;
  if (content !== undefined) return text(content);
  if (refusal !== undefined) return { type: "refusal", content: refusal };
  if (image) return media("image", typeof image === "string" ? image : image.url);
  if (audio) return blob("audio", `audio/${audio.format}`, audio.data);
  const modality = type === "computer_screenshot" ? "image" : type.replace(/^input_/, "");
  const url = part.audio_url ?? part.file_url;
  return typeof url === "string" ? media(modality, url) : blob(modality, undefined, undefined);
}

export function readUsage(reply: Reply, usage: WireUsage | null | undefined): void {
  if (!usage) return;
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const input = usage.prompt_tokens ?? usage.input_tokens;
  const output = usage.completion_tokens ?? usage.output_tokens;
  const outputDetails = usage.completion_tokens_details ?? usage.output_tokens_details;
  const reasoning = outputDetails?.reasoning_tokens;
  // Some compatible servers leave reasoning out of the output count, which their total gives away.
  const isApart = reasoning && input && output !== undefined && usage.total_tokens === input + output + reasoning;
  reply.usage = {
    input,
    cacheRead: details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWrite: details?.cache_write_tokens ?? usage.cache_creation_input_tokens,
    output: isApart ? output + reasoning : output,
    reasoning,
    audioInput: details?.audio_tokens || undefined,
    audioOutput: outputDetails?.audio_tokens || undefined,
    imageInput: details?.image_tokens || undefined,
    imageOutput: outputDetails?.image_tokens || undefined,
    videoInput: details?.video_tokens || undefined,
  };
  reply.billedUsd = billOf(usage);
}

export function billOf({ cost, is_byok, cost_details, cost_in_usd_ticks: ticks }: WireBill): number | undefined {
  if (typeof cost !== "number") return cost?.total_cost ?? (typeof ticks === "number" ? ticks / 1e10 : undefined);
  return is_byok ? total(cost_details?.upstream_inference_cost, cost) : cost;
}
