import type { TextPart, ToolCallPart } from "../../apis/messages.ts";
import type { RecordedReply } from "../recording.ts";
import { argumentText, argumentValue, contentParts, type Format, SIGNATURE, uncachedTokens } from "./format.ts";

function blockOf(part: TextPart | ToolCallPart): object {
  if (part.type === "tool_call")
    return { toolUse: { toolUseId: part.id, name: part.name, input: argumentValue(part) } };
  const text = part.content;
  return part.type === "reasoning" ? { reasoningContent: { reasoningText: { text, signature: SIGNATURE } } } : { text };
}

function eventsOf(part: TextPart | ToolCallPart, contentBlockIndex: number): object[] {
  const piece = (delta: object) => ({ contentBlockDelta: { contentBlockIndex, delta } });
  const stop = { contentBlockStop: { contentBlockIndex } };
  if (part.type !== "tool_call") {
    const text = part.content;
    return [piece(part.type === "reasoning" ? { reasoningContent: { text } } : { text }), stop];
  }
  const start = { toolUse: { toolUseId: part.id, name: part.name } };
  return [{ contentBlockStart: { contentBlockIndex, start } }, piece({ toolUse: { input: argumentText(part) } }), stop];
}

const countsOf = (reply: RecordedReply): object => ({
  usage: {
    inputTokens: uncachedTokens(reply),
    outputTokens: reply.usage.output,
    totalTokens: (reply.usage.input ?? 0) + (reply.usage.output ?? 0),
    cacheReadInputTokens: reply.usage.cacheRead,
    cacheWriteInputTokens: reply.usage.cacheWrite,
  },
  metrics: { latencyMs: 0 },
});

export const converse: Format = {
  body: (reply) => ({
    output: { message: { role: "assistant", content: contentParts(reply.choices[0]?.parts).map(blockOf) } },
    stopReason: reply.choices[0]?.finish_reason,
    ...countsOf(reply),
  }),

  events(reply) {
    const stopReason = reply.choices[0]?.finish_reason;
    const start = { messageStart: { role: "assistant" } };
    const blocks = contentParts(reply.choices[0]?.parts).flatMap(eventsOf);
    if (!stopReason) return [start, ...blocks.slice(0, -1)];
    return [start, ...blocks, { messageStop: { stopReason } }, { metadata: countsOf(reply) }];
  },

  error: ({ type, message }) => ({ __type: type, message }),
};
