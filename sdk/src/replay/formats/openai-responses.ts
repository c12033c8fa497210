import type { TextPart, ToolCallPart } from "../../apis/messages.ts";
import type { RecordedReply } from "../recording.ts";
import { argumentText, contentParts, type Format, toSseEvent } from "./format.ts";
import { openaiChat, openaiUsage } from "./openai-chat.ts";

/** An item of the output, as it begins and as it ends, and the events between the two. */
interface Item {
  begun: object;
  done: object;
  events: { type: string; [field: string]: unknown }[];
}

/** Where the calls of the application's own tools have their arguments. */
const TEXT_FIELDS: Record<string, string> = { function_call: "arguments", custom_tool_call: "input" };

function callItem(part: ToolCallPart, id: string): Item {
  const { item_type: type = "function_call", name, namespace } = part;
  const field = TEXT_FIELDS[type];
  if (!field) return builtInCallItem(part, id);
  const text = argumentText(part);
  const call = { type, id, call_id: part.id, name, namespace };
  return {
    begun: { ...call, [field]: "", status: "in_progress" },
    done: { ...call, [field]: text, status: "completed" },
    events: [
      { type: `${type}_${field}.delta`, delta: text },
      { type: `${type}_${field}.done`, name, [field]: text },
    ],
  };
}

/** The arguments of a shell, patch or computer call are the item's own fields. */
function builtInCallItem({ item_type: type, id: call_id, arguments: given }: ToolCallPart, id: string): Item {
  const fields = type === "tool_search_call" ? { arguments: given, execution: "client" } : (given as object);
  const call = { ...fields, type, id, call_id };
  return { begun: { ...call, status: "in_progress" }, done: { ...call, status: "completed" }, events: [] };
}

function reasoningItem({ content: text }: TextPart, id: string): Item {
  const part = { type: "summary_text", text };
  return {
    begun: { type: "reasoning", id, summary: [] },
    done: { type: "reasoning", id, summary: [part] },
    events: [
      { type: "reasoning_summary_part.added", summary_index: 0, part: { ...part, text: "" } },
      { type: "reasoning_summary_text.delta", summary_index: 0, delta: text },
      { type: "reasoning_summary_text.done", summary_index: 0, text },
      { type: "reasoning_summary_part.done", summary_index: 0, part },
    ],
  };
}

function messageItem({ type: kind, content }: TextPart, id: string): Item {
  const [type, field] = kind === "refusal" ? ["refusal", "refusal"] : ["output_text", "text"];
  const part = { type, [field]: content, annotations: [] };
  const message = { type: "message", id, role: "assistant" };
  return {
    begun: { ...message, status: "in_progress", content: [] },
    done: { ...message, status: "completed", content: [part] },
    events: [
      { type: "content_part.added", content_index: 0, part: { ...part, [field]: "" } },
      { type: `${type}.delta`, content_index: 0, delta: content },
      { type: `${type}.done`, content_index: 0, [field]: content },
      { type: "content_part.done", content_index: 0, part },
    ],
  };
}

const itemId = (reply: RecordedReply, index: number): string => `item_${index}_${reply.id}`;

const itemsOf = (reply: RecordedReply): Item[] =>
  contentParts(reply.choices[0]?.parts).map((part, index) => {
    if (part.type === "tool_call") return callItem(part, itemId(reply, index));
    return (part.type === "reasoning" ? reasoningItem : messageItem)(part, itemId(reply, index));
  });

function responseOf(reply: RecordedReply) {
  const reason = reply.choices[0]?.finish_reason ?? "stop";
  const isComplete = reason === "stop" || reason === "tool_calls";
  return {
    ...{ id: reply.id, object: "response", model: reply.model, created_at: Math.floor(Date.now() / 1000) },
    status: isComplete ? "completed" : reason === "failed" ? reason : "incomplete",
    error: null,
    incomplete_details: isComplete || reason === "failed" ? null : { reason },
    output: itemsOf(reply).map(({ done }) => done),
    usage: openaiUsage(reply, "input", "output"),
  };
}

export const openaiResponses: Format = {
  body: responseOf,

  events(reply) {
    const response = responseOf(reply);
    const reason = reply.choices[0]?.finish_reason;
    const isFinished = reason !== undefined && reason !== "failed";
    const items = itemsOf(reply).flatMap(({ begun, done, events }, output_index, all) => {
      const each = [
        { type: "output_item.added", item: begun },
        ...events.map((event) => ({ ...event, item_id: itemId(reply, output_index) })),
        { type: "output_item.done", item: done },
      ];
      const isCut = !isFinished && output_index === all.length - 1;
      return each.filter(({ type }) => !isCut || !type.endsWith(".done")).map((event) => ({ ...event, output_index }));
    });
    const opening = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
    return [
      { type: "created", response: opening },
      ...items,
      ...(isFinished ? [{ type: response.status, response }] : []),
    ].map((event, sequence_number) => ({ ...event, type: `response.${event.type}`, sequence_number }));
  },

  error: openaiChat.error,
  streamError: (failure) => toSseEvent({ type: "error", sequence_number: 0, ...openaiChat.error(failure, 200) }),
};
