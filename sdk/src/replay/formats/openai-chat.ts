import type { Message } from "../../apis/messages.ts";
import type { RecordedReply } from "../recording.ts";
import { argumentText, contentParts, type Format } from "./format.ts";

export function openaiUsage({ usage }: RecordedReply, input: string, output: string): object | undefined {
  if (usage.input === undefined) return undefined;
  return {
    [`${input}_tokens`]: usage.input,
    [`${input}_tokens_details`]: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    [`${output}_tokens`]: usage.output,
    [`${output}_tokens_details`]: { reasoning_tokens: usage.reasoning },
    total_tokens: usage.input + (usage.output ?? 0),
  };
}

function messageOf(choice: Message, isStreamed: boolean): object {
  const parts = contentParts(choice.parts);
  const textOf = (type: string) =>
    parts.map((part) => (part.type === type && "content" in part ? part.content : "")).join("") || null;
  const calls = parts
    .filter((part) => part.type === "tool_call")
    .map((call, index) => ({
      ...(isStreamed && { index }),
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: argumentText(call) },
    }));
  return {
    role: "assistant",
    content: textOf("text"),
    refusal: textOf("refusal"),
    reasoning_content: textOf("reasoning") ?? undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

const headOf = ({ id, model }: RecordedReply, object: string) => ({
  ...{ id, object, model },
  created: Math.floor(Date.now() / 1000),
});

export const openaiChat: Format = {
  body: (reply) => ({
    ...headOf(reply, "chat.completion"),
    choices: reply.choices.map((choice, index) => ({
      index,
      message: messageOf(choice, false),
      finish_reason: choice.finish_reason ?? null,
    })),
    usage: openaiUsage(reply, "prompt", "completion"),
  }),

  events(reply) {
    const chunk = (choice: object) => ({ ...headOf(reply, "chat.completion.chunk"), choices: [choice] });
    const usage = openaiUsage(reply, "prompt", "completion");
    const content = reply.choices.map((choice, index) =>
      chunk({ index, delta: messageOf(choice, true), finish_reason: null }),
    );
    // Usage is sent with the last choice, because a chunk without choices breaks an agent that did not request usage.
    const endings = reply.choices.flatMap(({ finish_reason = null }, index) =>
      finish_reason || usage ? { ...chunk({ index, delta: {}, finish_reason }), usage } : [],
    );
    return endings.length > 0 ? [...content, ...endings, "[DONE]"] : content;
  },

  error: ({ type, message }) => ({ error: { message, type, param: null, code: type || null } }),
};
