/** Writes a request and its reply onto a span, in the GenAI conventions. */
import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ModelRequest } from "../apis/api.ts";
import type { Message } from "../apis/messages.ts";
import type { Reply } from "../apis/reply.ts";
import { concealMessages, concealParts, concealTools } from "../privacy/messages.ts";
import type { Span } from "../tracing/span.ts";

/** A server that is not what it seems may put anything, even the prompt, where a number or a name belongs. */
const amount = (value: unknown): number | undefined => (typeof value === "number" && value >= 0 ? value : undefined);
export const name = (value: unknown): string | undefined =>
  typeof value === "string" ? value.slice(0, 256) : undefined;

export function writeRequest(span: Span, request: ModelRequest): void {
  span.set(GEN_AI.requestModel, name(request.model));
  span.set(GEN_AI.stream, request.stream === true || undefined);
  span.set(GEN_AI.maxTokens, amount(request.maxTokens));
  span.set("gen_ai.request.temperature", amount(request.temperature));
  span.set("gen_ai.request.top_p", amount(request.topP));
  span.set(GEN_AI.outputType, request.wantsJson ? "json" : undefined);
  span.set(GEN_AI.systemInstructions, concealParts(request.system));
  span.set(GEN_AI.toolDefinitions, concealTools(request.tools));
  span.set(GEN_AI.inputMessages, concealMessages(request.messages));
}

export function writeReply(span: Span, reply: Reply): void {
  const { usage } = reply;
  span.set(GEN_AI.responseId, name(reply.id));
  span.set(GEN_AI.responseModel, name(reply.model));
  span.set(GEN_AI.inputTokens, amount(usage.input));
  span.set(GEN_AI.cacheReadTokens, amount(usage.cacheRead));
  span.set(GEN_AI.cacheWriteTokens, amount(usage.cacheWrite));
  span.set(RUNLIGHT.cacheWriteHourTokens, amount(usage.cacheWriteHour));
  span.set(GEN_AI.outputTokens, amount(usage.output));
  span.set(GEN_AI.reasoningTokens, amount(usage.reasoning));
  span.set(RUNLIGHT.billedUsd, amount(reply.billedUsd));

  const messages: Message[] = [];
  const reasons: string[] = [];
  for (const { parts, finishReason } of reply.choices.values()) {
    if (parts.size === 0 && !finishReason) continue;
    const reason = name(finishReason);
    messages.push({ role: "assistant", parts: [...parts.values()], finish_reason: reason });
    if (reason !== undefined) reasons.push(reason);
  }
  if (reasons.length > 0) span.set(GEN_AI.finishReasons, reasons);
  span.set(GEN_AI.outputMessages, concealMessages(messages));
}
