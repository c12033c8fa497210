import type { TextPart, ToolCallPart } from "../../apis/messages.ts";
import type { Failure, RecordedReply } from "../recording.ts";
import { argumentValue, contentParts, type Format } from "./format.ts";

/** A stream's HTTP status is 200, so the code of an error inside it is derived from the error's name. */
const CODES: Record<string, number> = {
  INVALID_ARGUMENT: 400,
  RESOURCE_EXHAUSTED: 429,
  UNAVAILABLE: 503,
  DEADLINE_EXCEEDED: 504,
};

const partOf = (part: TextPart | ToolCallPart): object =>
  part.type === "tool_call"
    ? { functionCall: { id: part.id || undefined, name: part.name, args: argumentValue(part) } }
    : { text: part.content, thought: part.type === "reasoning" || undefined };

function responseOf({ id, model, choices, usage }: RecordedReply): object {
  const isBlocked = choices[0]?.finish_reason === "content_filter";
  const candidates = choices.map(({ parts, finish_reason }, index) => ({
    index,
    content: { role: "model", parts: contentParts(parts).map(partOf) },
    finishReason: finish_reason,
  }));
  return {
    responseId: id,
    modelVersion: model,
    ...(isBlocked ? { promptFeedback: { blockReason: "OTHER" } } : { candidates }),
    usageMetadata: {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cacheRead,
      candidatesTokenCount: usage.output && usage.output - (usage.reasoning ?? 0),
      thoughtsTokenCount: usage.reasoning,
      totalTokenCount: usage.input && usage.input + (usage.output ?? 0),
    },
  };
}

const errorOf = ({ type, message }: Failure, code: number): object => ({ error: { code, message, status: type } });

export const gemini: Format = {
  body: responseOf,
  events: (reply) => (reply.choices.length > 0 ? [responseOf(reply)] : []),
  error: errorOf,
  streamError: (failure) => JSON.stringify(errorOf(failure, CODES[failure.type] ?? 500)),
};
