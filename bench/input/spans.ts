import { GEN_AI } from "../../src/contract/attributes.ts";
import { parseJson } from "../../src/otlp/attributes.ts";
import type { ChatMessage, Conversation, ToolCall } from "./conversation.ts";
import type { Random } from "./random.ts";

export type Value = string | number | boolean | string[];

/** A span before it has ids and a place in time. */
export interface SpanTemplate {
  name: string;
  ms: number;
  /** Internal by default. */
  kind?: "server" | "client";
  attributes: Record<string, Value | undefined>;
  /** The attributes that are sent only with content. */
  content?: Record<string, string | undefined>;
  error?: string;
}

export const CONTENT_KEYS = [
  GEN_AI.inputMessages,
  GEN_AI.outputMessages,
  GEN_AI.toolDefinitions,
  GEN_AI.toolArguments,
  GEN_AI.toolResult,
];

/** The steps as an instrumentation of the GenAI conventions reports them: each model call repeats the history. */
export function stepsOf({ messages, tools }: Conversation, random: Random): SpanTemplate[] {
  const definitions = tools && JSON.stringify(tools.map((tool) => ({ type: "function", ...tool.function })));
  const calls = new Map<string | undefined, ToolCall>();
  const steps: SpanTemplate[] = [];
  let history = "";
  for (const message of messages) {
    const answered = message.role === "tool" && calls.get(message.tool_call_id);
    if (answered) steps.push(toolStep(answered, message, random));
    if (message.role === "assistant") steps.push(modelStep(`[${history}]`, definitions, message, random));
    for (const call of message.tool_calls ?? []) calls.set(call.id, call);
    history += (history && ",") + JSON.stringify(inParts(message));
  }
  return steps;
}

export const rootOf = ({ agent }: Conversation): SpanTemplate => ({
  name: `invoke_agent ${agent}`,
  ms: 0,
  attributes: { [GEN_AI.operation]: "invoke_agent", [GEN_AI.agentName]: agent },
});

function modelStep(input: string, definitions: string | undefined, reply: ChatMessage, random: Random): SpanTemplate {
  const reason = reply.tool_calls?.length ? "tool_call" : "stop";
  const output = JSON.stringify([{ ...inParts(reply), finish_reason: reason }]);
  return {
    name: "chat gpt-4o",
    ms: random.around(1500),
    attributes: {
      [GEN_AI.operation]: "chat",
      [GEN_AI.provider]: "openai",
      [GEN_AI.requestModel]: "gpt-4o",
      [GEN_AI.responseModel]: "gpt-4o-2024-08-06",
      [GEN_AI.responseId]: `chatcmpl-${random.hex(12)}`,
      [GEN_AI.finishReasons]: [reason],
      [GEN_AI.inputTokens]: input.length >> 2,
      [GEN_AI.outputTokens]: output.length >> 2,
      "server.address": "api.openai.com",
    },
    content: { [GEN_AI.inputMessages]: input, [GEN_AI.toolDefinitions]: definitions, [GEN_AI.outputMessages]: output },
  };
}

function toolStep({ id, function: call }: ToolCall, result: ChatMessage, random: Random): SpanTemplate {
  return {
    name: `execute_tool ${call.name}`,
    ms: random.around(150),
    attributes: { [GEN_AI.operation]: "execute_tool", [GEN_AI.toolName]: call.name, [GEN_AI.toolCallId]: id },
    content: { [GEN_AI.toolArguments]: call.arguments, [GEN_AI.toolResult]: result.content ?? "" },
    error: result.error ? "tool failed" : undefined,
  };
}

function inParts({ role, content, tool_calls, tool_call_id }: ChatMessage): { role: string; parts: object[] } {
  if (role === "tool") return { role, parts: [{ type: "tool_call_response", id: tool_call_id, response: content }] };
  const calls = (tool_calls ?? []).map(({ id, function: call }) => ({
    type: "tool_call",
    id,
    name: call.name,
    arguments: parseJson(call.arguments) ?? call.arguments,
  }));
  return { role, parts: content ? [{ type: "text", content }, ...calls] : calls };
}
