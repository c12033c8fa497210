import type { TextPart, ToolCallPart } from "../../apis/messages.ts";
import type { Failure, RecordedReply } from "../recording.ts";
import { argumentText, argumentValue, contentParts, type Format, SIGNATURE, toSseEvent } from "./format.ts";

const STATUSES: Record<string, string> = { stop: "completed", tool_calls: "requires_action" };

/** Returns a step in three forms: complete, empty as a stream opens it, and as the delta that fills it. */
function stepOf(part: TextPart | ToolCallPart): { whole: object; empty: object; delta: object } {
  if (part.type === "tool_call") {
    const empty = { type: "function_call", id: part.id, name: part.name, arguments: {} };
    const delta = { type: "arguments_delta", arguments: argumentText(part) };
    return { whole: { ...empty, arguments: argumentValue(part) }, empty, delta };
  }
  const content = { type: "text", text: part.content };
  if (part.type !== "reasoning") {
    return { whole: { type: "model_output", content: [content] }, empty: { type: "model_output" }, delta: content };
  }
  const empty = { type: "thought", signature: SIGNATURE };
  return { whole: { ...empty, summary: [content] }, empty, delta: { type: "thought_summary", content } };
}

const stepsOf = ({ choices }: RecordedReply) => contentParts(choices[0]?.parts).map(stepOf);

function summaryOf({ id, model, choices, usage }: RecordedReply): object {
  const reason = choices[0]?.finish_reason ?? "stop";
  return {
    ...{ id, model, object: "interaction", status: STATUSES[reason] ?? reason },
    usage: {
      total_input_tokens: usage.input,
      total_cached_tokens: usage.cacheRead,
      total_output_tokens: usage.output && usage.output - (usage.reasoning ?? 0),
      total_thought_tokens: usage.reasoning,
      total_tokens: usage.input && usage.input + (usage.output ?? 0),
    },
  };
}

const errorOf = ({ type, message }: Failure): object => ({ error: { code: type, message } });

export const geminiInteractions: Format = {
  body: (reply) => ({ ...summaryOf(reply), steps: stepsOf(reply).map(({ whole }) => whole) }),

  events(reply) {
    const opening = { id: reply.id, model: reply.model, object: "interaction", status: "in_progress" };
    const steps = stepsOf(reply).flatMap(({ empty, delta }, index) => [
      { event_type: "step.start", index, step: empty },
      { event_type: "step.delta", index, delta },
      { event_type: "step.stop", index },
    ]);
    const ending = { event_type: "interaction.completed", interaction: summaryOf(reply) };
    const rest = reply.choices[0]?.finish_reason ? [...steps, ending] : steps.slice(0, -1);
    return [{ event_type: "interaction.created", interaction: opening }, ...rest].map((event, index) => ({
      ...event,
      event_id: String(index),
    }));
  },

  error: errorOf,
  streamError: (failure) => toSseEvent({ event_type: "error", ...errorOf(failure) }),
};
