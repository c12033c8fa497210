/** Writes a request and its reply onto a span, in the GenAI conventions. */
import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ModelRequest } from "../apis/api.ts";
import type { Message } from "../apis/messages.ts";
import type { Reply } from "../apis/reply.ts";
import { sanitizeMessages, sanitizeParts, sanitizeTools } from "../privacy/messages.ts";
import type { Span } from "../tracing/span.ts";

/** A faulty server may put anything, even the prompt, where a number or a name belongs. */
const asAmount = (value: unknown): number | undefined => (typeof value === "number" && value >= 0 ? value : undefined);
export const asName = (value: unknown): string | undefined =>
  typeof value === "string" ? value.slice(0, 256) : undefined;

export function writeRequest(span: Span, request: ModelRequest): void {
  span.set(GEN_AI.requestModel, asName(request.model));
  span.set(GEN_AI.stream, request.stream === true || undefined);
  span.set(GEN_AI.maxTokens, asAmount(request.maxTokens));
  span.set("gen_ai.request.temperature", asAmount(request.temperature));
  span.set("gen_ai.request.top_p", asAmount(request.topP));
  span.set(GEN_AI.outputType, request.wantsJson ? "json" : undefined);
  span.set(GEN_AI.systemInstructions, sanitizeParts(request.system));
  span.set(GEN_AI.toolDefinitions, sanitizeTools(request.tools));
  span.set(GEN_AI.inputMessages, sanitizeMessages(request.messages));
}

export function writeReply(span: Span, reply: Reply): void {
  const { usage } = reply;
  span.set(GEN_AI.responseId, asName(reply.id));
  span.set(GEN_AI.responseModel, asName(reply.model));
  span.set(GEN_AI.inputTokens, asAmount(usage.input));
  span.set(GEN_AI.cacheReadTokens, asAmount(usage.cacheRead));
  span.set(GEN_AI.cacheWriteTokens, asAmount(usage.cacheWrite));
  span.set(RUNLIGHT.cacheWriteHourTokens, asAmount(usage.cacheWriteHour));
  span.set(GEN_AI.outputTokens, asAmount(usage.output));
  span.set(GEN_AI.reasoningTokens, asAmount(usage.reasoning));
  span.set(GEN_AI.audioInputTokens, asAmount(usage.audioInput));
  span.set(GEN_AI.audioCacheReadTokens, asAmount(usage.audioCacheRead));
  span.set(GEN_AI.audioOutputTokens, asAmount(usage.audioOutput));
  span.set(GEN_AI.imageInputTokens, asAmount(usage.imageInput));
  span.set(GEN_AI.imageCacheReadTokens, asAmount(usage.imageCacheRead));
  span.set(GEN_AI.imageOutputTokens, asAmount(usage.imageOutput));
  span.set(RUNLIGHT.videoInputTokens, asAmount(usage.videoInput));
  span.set(RUNLIGHT.videoOutputTokens, asAmount(usage.videoOutput));
  span.set(RUNLIGHT.serviceTier, asName(reply.serviceTier));
  span.set(RUNLIGHT.hostedTools, reply.hostedTools && JSON.stringify(reply.hostedTools));
  span.set(RUNLIGHT.billedUsd, asAmount(reply.billedUsd));

  const messages: Message[] = [];
  const reasons: string[] = [];
  for (const { parts, finishReason } of reply.choices.values()) {
    if (parts.size === 0 && !finishReason) continue;
    const reason = asName(finishReason);
    messages.push({ role: "assistant", parts: [...parts.values()], finish_reason: reason });
    if (reason !== undefined) reasons.push(reason);
  }
  if (reasons.length > 0) span.set(GEN_AI.finishReasons, reasons);
  span.set(GEN_AI.outputMessages, sanitizeMessages(messages));
}
