/** OpenAI's chat completions, which Azure, most gateways and most model servers speak too. */
import type { Api } from "./api.ts";
import { errorIn } from "./error-body.ts";
import { type Message, type ToolCallPart, type ToolDefinition, toolResult } from "./messages.ts";
import { partsOf, readUsage, type WireContent, type WireUsage } from "./openai-parts.ts";
import type { Choice } from "./reply.ts";

interface WireCall {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string };
  custom?: { name?: string; input?: string };
}

interface WireMessage {
  role: string;
  name?: string;
  content?: WireContent;
  refusal?: string;
  reasoning?: string;
  reasoning_content?: string;
  tool_calls?: WireCall[];
  tool_call_id?: string;
}

interface WireTool {
  type: string;
  function?: Omit<ToolDefinition, "type">;
  custom?: Omit<ToolDefinition, "type">;
}

interface Body {
  model?: string;
  stream?: boolean;
  max_tokens?: number;
  max_completion_tokens?: number;
  temperature?: number;
  top_p?: number;
  response_format?: { type?: string };
  tool_choice?: string | { function?: object };
  messages?: WireMessage[];
  tools?: WireTool[];
}

interface Payload {
  id?: string;
  model?: string;
  service_tier?: string;
  error?: unknown;
  choices?: { index?: number; message?: WireMessage; delta?: WireMessage; finish_reason?: string; error?: unknown }[];
  usage?: WireUsage;
  x_groq?: { usage?: WireUsage };
}

export const openaiChat: Api = {
  name: "openai.chat",
  operation: "chat",
  provider: "openai",

  request: (body: Body) => ({
    model: body.model,
    stream: body.stream,
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
    temperature: body.temperature,
    topP: body.top_p,
    wantsJson: body.response_format?.type?.startsWith("json"),
    forcesTool: typeof body.tool_choice === "object" && Boolean(body.tool_choice?.function),
    messages: body.messages?.map(messageOf) ?? [],
    tools: body.tools?.map(definitionOf),
  }),

  read(reply, payload: Payload) {
    if (payload.error) reply.failure = errorIn(payload);
    reply.id ||= payload.id;
    reply.model ||= payload.model;
    reply.serviceTier = payload.service_tier ?? reply.serviceTier;
    readUsage(reply, payload.usage ?? payload.x_groq?.usage);
    for (const { index, message, delta, finish_reason, error } of payload.choices ?? []) {
      if (error) reply.failure = errorIn(error);
      if (message) readMessage(reply.choice(index), message);
      else if (delta) readDelta(reply.choice(index), delta);
      reply.finish(finish_reason, index);
    }
  },
};

function messageOf({ role, name, content, tool_calls, tool_call_id }: WireMessage): Message {
  const parts = partsOf(content);
  if (role === "tool") return { role, name, parts: [toolResult(tool_call_id, parts)] };
  if (tool_calls) parts.push(...tool_calls.map(callOf));
  return { role: role === "developer" ? "system" : role, name, parts };
}

const callOf = (call: WireCall): ToolCallPart => ({
  type: "tool_call",
  id: call.id ?? "",
  name: call.function?.name ?? call.custom?.name ?? "",
  arguments: call.function?.arguments ?? call.custom?.input ?? "",
});

function definitionOf(tool: WireTool): ToolDefinition {
  const { name = tool.type, description, parameters } = tool.function ?? tool.custom ?? {};
  return { type: tool.type, name, description, parameters };
}

function readMessage(choice: Choice, message: WireMessage): void {
  choice.append("reasoning", "reasoning", message.reasoning_content ?? message.reasoning);
  choice.append("refusal", "refusal", message.refusal);
  choice.add(messageOf(message).parts);
}

function readDelta(choice: Choice, delta: WireMessage): void {
  choice.append("reasoning", "reasoning", delta.reasoning_content ?? delta.reasoning);
  choice.append("refusal", "refusal", delta.refusal);
  if (typeof delta.content === "string") choice.append("text", "text", delta.content);
  for (const call of delta.tool_calls ?? []) {
    const key = call.index ?? 0;
    const begun = choice.parts.get(key);
    if (!begun) choice.parts.set(key, callOf(call));
    // Some servers send each call whole and give all the same index.
    else if (call.id && call.function?.name && "id" in begun && begun.id !== call.id) choice.add([callOf(call)]);
    else choice.appendArguments(key, call.function?.arguments ?? call.custom?.input);
  }
}
