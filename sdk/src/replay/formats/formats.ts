import { anthropic } from "./anthropic.ts";
import { converse } from "./converse.ts";
import type { Format } from "./format.ts";
import { gemini } from "./gemini.ts";
import { geminiInteractions } from "./gemini-interactions.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";

/** By the value of `runlight.api`. */
export const FORMATS = new Map<string, Format>([
  ["openai.chat", openaiChat],
  ["openai.responses", openaiResponses],
  ["anthropic.messages", anthropic],
  ["gemini.generate_content", gemini],
  ["gemini.interactions", geminiInteractions],
  ["bedrock.converse", converse],
]);
