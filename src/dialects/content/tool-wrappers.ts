/**
 * Frameworks wrap a tool's arguments and result in objects such as `{args, kwargs}`. This file removes the wrappers.
 */
import { parseJson } from "../../otlp/attributes.ts";
import type { ObservationOf } from "../../runs/observation.ts";
import { at } from "./bodies.ts";
import { asArray, asObject, isObject, nonEmptyString, parseIfJson, toText } from "./json.ts";
import { messagesOf } from "./messages.ts";

/** Extracts the arguments from a call that is written as `{args, kwargs}` or in LangChain's callback form. */
export function unwrapArguments(text: string): unknown {
  const value = parseJson(text) ?? text;
  if (!isObject(value)) return value;
  if ("input_str" in value) return value.inputs ?? at(value, "kwargs.inputs") ?? parseIfJson(value.input_str);
  if (!Array.isArray(value.args) || !isObject(value.kwargs)) return value;
  if (value.args.length === 0) return value.kwargs;
  return value.args.length === 1 && Object.keys(value.kwargs).length === 0 ? value.args[0] : value;
}

export function unwrapToolCall(tool: ObservationOf<"tool">): void {
  if (tool.arguments !== undefined) {
    tool.callId ??= nonEmptyString(at(parseIfJson(tool.arguments), "kwargs.tool_call_id"));
    tool.arguments = JSON.stringify(unwrapArguments(tool.arguments));
  }
  const returned = asObject(parseIfJson(tool.result));
  const output = "kwargs" in returned && "output" in returned ? returned.output : returned;
  const { type, id } = asObject(output);
  const [message] = type === "tool" || asArray(id).at(-1) === "ToolMessage" ? messagesOf(output, "tool") : [];
  if (message?.role === "tool") {
    tool.result = message.text;
    tool.callId ??= message.callId || undefined;
    if (message.failed) tool.error ??= { type: "", message: message.text, status: null };
  } else if (output !== returned) {
    tool.result = toText(output);
  }
}
