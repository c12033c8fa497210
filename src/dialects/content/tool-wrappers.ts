/** Frameworks report a function's whole calling convention where a tool's arguments and result belong. */
import { parseJson } from "../../otlp/attributes.ts";
import type { Observed } from "../../runs/observation.ts";
import { at } from "./bodies.ts";
import { fieldsOf, isFields, listOf, textOf, unwrap, wordOf } from "./json.ts";
import { messagesOf } from "./messages.ts";

/** The one value that a call written as `{args, kwargs}` or in LangChain's callback form was given. */
export function givenValue(text: string): unknown {
  const value = parseJson(text) ?? text;
  if (!isFields(value)) return value;
  if ("input_str" in value) return value.inputs ?? at(value, "kwargs.inputs") ?? unwrap(value.input_str);
  if (!Array.isArray(value.args) || !isFields(value.kwargs)) return value;
  if (value.args.length === 0) return value.kwargs;
  return value.args.length === 1 && Object.keys(value.kwargs).length === 0 ? value.args[0] : value;
}

export function unwrapToolCall(tool: Observed<"tool">): void {
  if (tool.arguments !== undefined) {
    tool.callId ??= wordOf(at(unwrap(tool.arguments), "kwargs.tool_call_id"));
    tool.arguments = JSON.stringify(givenValue(tool.arguments));
  }
  const returned = fieldsOf(unwrap(tool.result));
  const output = "kwargs" in returned && "output" in returned ? returned.output : returned;
  const { type, id } = fieldsOf(output);
  const [message] = type === "tool" || listOf(id).at(-1) === "ToolMessage" ? messagesOf(output, "tool") : [];
  if (message?.role === "tool") {
    tool.result = message.text;
    tool.callId ??= message.callId || undefined;
    if (message.failed) tool.error ??= { type: "", message: message.text, status: null };
  } else if (output !== returned) {
    tool.result = textOf(output);
  }
}
