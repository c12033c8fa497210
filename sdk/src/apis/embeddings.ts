/** Embeddings. Neither the texts nor the vectors are recorded: they are bulk data, not a conversation. */
import type { Api } from "./api.ts";
import { errorIn } from "./error-body.ts";
import { modelInPath } from "./gemini.ts";
import { billOf, type WireBill } from "./openai-parts.ts";

interface Payload {
  model?: string;
  error?: unknown;
  usage?: WireBill & { prompt_tokens?: number; total_tokens?: number };
  usageMetadata?: { promptTokenCount?: number };
}

export const openaiEmbeddings: Api = {
  name: "openai.embeddings",
  operation: "embeddings",
  provider: "openai",

  request: (body: { model?: string }) => ({ model: body.model, messages: [] }),

  read(reply, { model, error, usage, usageMetadata }: Payload) {
    if (error) reply.failure = errorIn(error);
    const input = usage?.prompt_tokens ?? usage?.total_tokens ?? usageMetadata?.promptTokenCount;
    if (input !== undefined) reply.usage = { input, output: 0 };
    reply.billedUsd = usage && billOf(usage);
    reply.model = model;
    reply.complete = true;
  },
};

export const geminiEmbeddings: Api = {
  ...openaiEmbeddings,
  name: "gemini.embeddings",
  provider: "gcp.gemini",
  request: (_body, path) => ({ model: modelInPath(path), messages: [] }),
};
