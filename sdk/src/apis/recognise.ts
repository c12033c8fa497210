/** Tells model calls from other requests by path and body, so that any host or gateway is covered. */
import { anthropic } from "./anthropic.ts";
import type { Api } from "./api.ts";
import { converse } from "./converse.ts";
import { geminiEmbeddings, openaiEmbeddings } from "./embeddings.ts";
import { gemini } from "./gemini.ts";
import { geminiInteractions } from "./gemini-interactions.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiCompaction, openaiResponses } from "./openai-responses.ts";

export type Body = Record<string, unknown>;

export interface Endpoint {
  path: RegExp;
  api: Api;
  /** Paths such as `/messages` are common outside model APIs. */
  matchesBody(body: Body): boolean;
}

const hasModel = (body: Body): boolean => typeof body.model === "string";
const hasMessages = (body: Body): boolean => Array.isArray(body.messages);
/** A request may leave its input to a conversation that the provider has stored. */
const hasInput = (body: Body): boolean =>
  ["input", "previous_response_id", "conversation", "previous_interaction_id"].some((key) => key in body);

const ENDPOINTS: Endpoint[] = [
  { path: /\/chat\/completions\/?$/, api: openaiChat, matchesBody: hasMessages },
  { path: /\/messages\/?$/, api: anthropic, matchesBody: (body) => hasModel(body) && hasMessages(body) },
  {
    path: /\/responses\/?$/,
    api: openaiResponses,
    matchesBody: (body) => (hasModel(body) && hasInput(body)) || Boolean((body.prompt as { id?: unknown } | null)?.id),
  },
  { path: /\/responses\/compact\/?$/, api: openaiCompaction, matchesBody: (body) => "model" in body },
  {
    path: /\/interactions\/?$/,
    api: geminiInteractions,
    matchesBody: (body) => (hasModel(body) || typeof body.agent === "string") && hasInput(body),
  },
  { path: /\/embeddings\/?$/, api: openaiEmbeddings, matchesBody: (body) => "input" in body },
  { path: /:(?:streamG|g)enerateContent$/, api: gemini, matchesBody: (body) => "contents" in body },
  { path: /:(?:embedContent|batchEmbedContents)$/, api: geminiEmbeddings, matchesBody: () => true },
  { path: /:(?:streamR|r)awPredict$/, api: anthropic, matchesBody: (body) => "anthropic_version" in body },
  { path: /\/model\/[^/]+\/converse$/, api: converse, matchesBody: hasMessages },
];

/** These take a whole chat request and only count its tokens. */
const COUNTING = /count[-_]?tokens|tokenize|token_counter|input_tokens/i;

export const endpointAt = (path: string): Endpoint | undefined =>
  COUNTING.test(path) ? undefined : ENDPOINTS.find((endpoint) => endpoint.path.test(path));

/** A cheap test before parsing a body that was sent to a path we do not know. */
export const mayBeChat = (path: string, body: string): boolean =>
  body.startsWith("{") && body.includes('"messages"') && body.includes('"model"') && !COUNTING.test(path);

/** A guess, which only the reply can confirm. */
export function apiByShape(body: Body, isAnthropic: boolean): Api | undefined {
  const first = hasModel(body) && Array.isArray(body.messages) ? body.messages[0] : undefined;
  if (typeof first?.role !== "string") return undefined;
  return isAnthropic ? anthropic : openaiChat;
}
