import type { TextPart, ToolCallPart } from "../../apis/messages.ts";
import type { RecordedReply } from "../recording.ts";
import { argumentText, argumentValue, contentParts, type Format, SIGNATURE, uncachedTokens } from "./format.ts";

/** Returns a content block in three forms: complete, empty as a stream opens it, and as the deltas that fill it. */
function blockOf(part: TextPart | ToolCallPart): { body: object; empty: object; deltas: object[] } {
  if (part.type === "tool_call") {
    const call = { type: "tool_use", id: part.id, name: part.name };
    const deltas = [{ type: "input_json_delta", partial_json: argumentText(part) }];
    return { body: { ...call, input: argumentValue(part) }, empty: { ...call, input: {} }, deltas };
  }
  const { content } = part;
  if (part.type !== "reasoning") {
    const deltas = [{ type: "text_delta", text: content }];
    return { body: { type: "text", text: content }, empty: { type: "text", text: "" }, deltas };
  }
  return {
    body: { type: "thinking", thinking: content, signature: SIGNATURE },
    empty: { type: "thinking", thinking: "", signature: "" },
    deltas: [
      { type: "thinking_delta", thinking: content },
      { type: "signature_delta", signature: SIGNATURE },
    ],
  };
}

const messageOf = (reply: RecordedReply) => ({
  ...{ id: reply.id, type: "message", role: "assistant", model: reply.model },
  content: contentParts(reply.choices[0]?.parts).map((part) => blockOf(part).body),
  stop_reason: reply.choices[0]?.finish_reason ?? null,
  stop_sequence: null,
  usage: {
    input_tokens: uncachedTokens(reply),
    cache_read_input_tokens: reply.usage.cacheRead,
    cache_creation_input_tokens: reply.usage.cacheWrite,
    output_tokens: reply.usage.output ?? 0,
  },
});

export const anthropic: Format = {
  body: messageOf,

  events(reply) {
    const message = messageOf(reply);
    const { stop_reason, usage } = message;
    const start = { type: "message_start", message: { ...message, content: [], stop_reason: null } };
    const blocks = contentParts(reply.choices[0]?.parts)
      .map(blockOf)
      .flatMap(({ empty, deltas }, index) => [
        { type: "content_block_start", index, content_block: empty },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]);
    if (!stop_reason) return [start, ...blocks.slice(0, -1)];
    const ending = { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage };
    return [start, ...blocks, ending, { type: "message_stop" }];
  },

  error: ({ type, message }) => ({ type: "error", error: { type, message } }),
};
