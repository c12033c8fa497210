/**
 * What the price list does not say. Unless a comment names another source, the figures are those of LiteLLM 1.115.1's
 * `model_prices_and_context_window.json`. The list wins wherever it has a price.
 */
import type { ModelPrice } from "@pydantic/genai-prices";
import type { TokenKind } from "./cost.ts";

/** The list has only the text prices of these models. */
export const ADDED_PRICES = new Map<string, ModelPrice>([
  ["gpt-4o-audio-preview", { input_audio_mtok: 40, output_audio_mtok: 80 }],
  ["gpt-4o-mini-audio-preview", { input_audio_mtok: 10, output_audio_mtok: 20 }],
  ["gpt-4o-search-preview", { web_searches_kcount: 25 }],
]);

/** A model that only speaks or draws has one output price, and Gemini has an audio price only where it differs. */
export const MEDIA_PRICED_AS_TEXT: [modelId: RegExp, TokenKind][] = [
  [/-tts\b/, "audio_output"],
  [/^gpt-image/, "image_output"],
  [/^gemini/, "audio_input"],
];

/** What a provider's tier costs as a multiple of the standard price. */
export const TIER_FACTORS = new Map<string, { tokens: number; cacheRead?: number }>([
  ["anthropic batch", { tokens: 0.5 }],
  ["aws batch", { tokens: 0.5 }],
  ["aws flex", { tokens: 0.5 }],
  ["aws priority", { tokens: 1.75 }],
  ["azure batch", { tokens: 0.5 }],
  ["azure flex", { tokens: 0.5 }],
  ["google batch", { tokens: 0.5, cacheRead: 1 }],
  ["google flex", { tokens: 0.5, cacheRead: 1 }],
  ["google priority", { tokens: 1.8 }],
  // https://console.groq.com/docs/flex-processing
  ["groq flex", { tokens: 1 }],
  ["openai batch", { tokens: 0.5 }],
  ["openai flex", { tokens: 0.5 }],
]);

/** Before version 3, Gemini bills a grounded prompt once. OpenAI's search models search on every call and report no count. */
export function searchesBilled(model: string, made: number): number {
  if (made === 0) return model.includes("-search-") && /gpt-.*-search-(?:preview|api)/.test(model) ? 1 : 0;
  return /gemini-[12]\./.test(model) ? 1 : made;
}
