import type { Message, ToolCall } from "../../runs/message.ts";
import { asObject, isObject, type JsonObject, nonEmptyString, toText } from "./json.ts";

export type ToolResult = Extract<Message, { role: "tool" }>;

/** The content of one message, collected from its parts. */
export interface Parts {
  texts: string[];
  reasoning: string[];
  refusal?: string;
  calls: ToolCall[];
  results: ToolResult[];
}

type PartKind = "reasoning" | "refusal" | "call" | "result" | "skip";

/** Part types of the conventions, OpenAI, Anthropic, LangChain, Vercel, Pydantic AI and the Realtime API. */
const PART_KINDS = new Map<unknown, PartKind>([
  ["reasoning", "reasoning"],
  ["thinking", "reasoning"],
  ["refusal", "refusal"],
  ["tool_call", "call"],
  ["tool-call", "call"],
  ["tool_use", "call"],
  ["function", "call"],
  ["function_call", "call"],
  ["custom_tool_call", "call"],
  ["invalid_tool_call", "call"],
  ["tool_call_response", "result"],
  ["tool_result", "result"],
  ["tool-result", "result"],
  ["tool-return", "result"],
  ["tool-error", "result"],
  ["function_call_output", "result"],
  ["custom_tool_call_output", "result"],
  // The provider runs these by itself, within the model call.
  ["server_tool_call", "skip"],
  ["server_tool_call_response", "skip"],
  ["server_tool_use", "skip"],
  ["web_search_tool_result", "skip"],
  // These parts hold binary data.
  ["blob", "skip"],
  ["binary", "skip"],
]);

/** Pydantic AI marks the calls that the provider runs, and their results, as `builtin`. */
export const partKind = (part: JsonObject): PartKind | undefined =>
  part.builtin === true ? "skip" : PART_KINDS.get(part.type ?? part.part_kind);

export function toolCallOf(part: JsonObject): ToolCall {
  const inner = asObject(part.function ?? part.custom);
  const written = inner.arguments ?? inner.input ?? part.arguments ?? part.args ?? part.input ?? part.tool_kwargs;
  return {
    id: callIdOf(part) ?? "",
    name: nonEmptyString(inner.name ?? part.name ?? part.toolName ?? part.tool_name) ?? "",
    arguments: written === undefined || written === null ? null : toText(written),
  };
}

/** The Responses API gives a call both `id` and `call_id`, but its result has only `call_id`, so that comes first. */
export const callIdOf = (part: JsonObject): string | undefined =>
  nonEmptyString(part.call_id ?? part.tool_call_id ?? part.toolCallId ?? part.tool_use_id ?? part.toolUseId ?? part.id);

export const isMarkedFailed = (part: JsonObject): boolean =>
  part.error === true || part.is_error === true || part.isError === true || part.status === "error";

/** Vercel wraps a result as `{type, value}`. */
const VERCEL_OUTPUTS: unknown[] = ["text", "json", "content", "error-text", "error-json"];

export function toolResultOf(part: JsonObject): ToolResult {
  const value = part.response ?? part.result ?? part.output ?? part.content ?? part.error;

  const wrapped = isObject(value) && VERCEL_OUTPUTS.includes(value.type) && "value" in value ? value : undefined;
  const failed = isMarkedFailed(part) || part.type === "tool-error" || String(wrapped?.type).startsWith("error");
  const name = nonEmptyString(part.name ?? part.toolName ?? part.tool_name);
  const text = resultText(wrapped ? wrapped.value : value);
  return { role: "tool", text, callId: callIdOf(part) ?? "", failed, ...(name && { name }) };
}

/** The text of a list of text blocks, and any other result as it is. */
export function resultText(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (!Array.isArray(value) || value.length === 0) return toText(value);
  const texts = value.map(blockText);
  return texts.includes(undefined) ? toText(value) : texts.join("\n");
}

function blockText(block: unknown): string | undefined {
  if (!isObject(block)) return undefined;
  const bare = Object.keys(block).length === 1;
  if (bare && "json" in block) return toText(block.json);
  const text = block.text ?? block.content;
  const typed = typeof block.type === "string" && block.type.endsWith("text");
  return typeof text === "string" && (typed || (bare && "text" in block)) ? text : undefined;
}

export function addPart(parts: Parts, part: unknown): void {
  if (typeof part === "string") parts.texts.push(part);
  if (!isObject(part)) return;

  // In Gemini and Bedrock, a part has no type. The name of its only field says what it is.
  const call = part.functionCall ?? part.function_call ?? part.toolUse;
  const result = part.functionResponse ?? part.function_response ?? part.toolResult;
  const kind = call ? "call" : result ? "result" : part.thought === true ? "reasoning" : partKind(part);
  const text = nonEmptyString(part.text ?? part.content ?? part.thinking ?? part.refusal);

  if (kind === "call") parts.calls.push(toolCallOf(isObject(call) ? call : part));
  else if (kind === "result") parts.results.push(toolResultOf(isObject(result) ? result : part));
  else if (text === undefined || kind === "skip") return;
  else if (kind === "reasoning") parts.reasoning.push(text);
  else if (kind === "refusal") parts.refusal = text;
  else parts.texts.push(text);
}
