/** Builds the records of one trace, with times in milliseconds from its start and short names for span ids. */
import { agentSpan, chatSpan, log, span } from "./records.ts";

export const T0 = Date.UTC(2026, 5, 1);
export const TRACE = "ab".repeat(16);

const inTrace =
  (build) =>
  (spanId, { at = 0, parent = "root", ...fields } = {}) =>
    build({ traceId: TRACE, spanId, parent, start: T0 + at, ...fields });

export const plainSpan = inTrace(span);
export const agent = inTrace(agentSpan);
export const root = (fields = {}) => agent("root", { parent: "", ms: 10_000, ...fields });

export const chat = (spanId, { input, output, attributes, ...fields } = {}) =>
  inTrace(chatSpan)(spanId, {
    ...fields,
    attributes: { "gen_ai.input.messages": input, "gen_ai.output.messages": output && [output], ...attributes },
  });

export const NO_USAGE = { "gen_ai.usage.input_tokens": undefined, "gen_ai.usage.output_tokens": undefined };

export const failedChat = (spanId, { attributes, ...fields } = {}) =>
  chat(spanId, { error: "429 Rate limit reached", attributes: { ...NO_USAGE, ...attributes }, ...fields });

export const tool = (spanId, name, { callId, args, result, attributes, ...fields } = {}) =>
  plainSpan(spanId, {
    name: `execute_tool ${name}`,
    ms: 10,
    ...fields,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": callId,
      "gen_ai.tool.call.arguments": args,
      "gen_ai.tool.call.result": result,
      ...attributes,
    },
  });

export const event = (eventName, { at = 0, ...fields } = {}) =>
  log({ traceId: TRACE, eventName, time: T0 + at, ...fields });

const textMessage = (role) => (content) => ({ role, parts: [{ type: "text", content }] });
export const system = textMessage("system");
export const user = textMessage("user");
export const assistant = textMessage("assistant");

/** Each call is `[id, name, arguments]`. */
export const toolCalls = (...calls) => ({
  role: "assistant",
  parts: calls.map(([id, name, args = {}]) => ({ type: "tool_call", id, name, arguments: args })),
});

export const toolResult = (id, response) => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });
