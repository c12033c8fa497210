/** Counts the uses of the tools that a provider runs within a model call and charges for. */
import type { HostedToolUses } from "../../contract/usage.ts";
import { isHostedCallId } from "../../runs/message.ts";
import type { ModelFields } from "../../runs/observation.ts";
import { asArray, asObject, isObject, type JsonObject } from "./json.ts";

/** The output items of OpenAI's Responses API. OpenInference also reports them as tool calls with these names. */
const ITEM_TYPES = new Map<unknown, string>([
  ["web_search_call", "web_search"],
  ["file_search_call", "file_search"],
  ["code_interpreter_call", "code_interpreter"],
  ["image_generation_call", "image_generation"],
]);

/** The names in a part that is marked as run by the provider. */
const SERVER_TOOLS = new Map<unknown, string>([
  ...ITEM_TYPES,
  ...[...ITEM_TYPES.values()].map((name) => [name, name] as const),
  ["web_search_preview", "web_search"],
  ["code_execution", "code_interpreter"],
  ["bash_code_execution", "code_interpreter"],
]);

/** A hosted call that has no fee. It shows that the reply's calls were counted. */
const FREE = "";

function toolOf(part: JsonObject): string | undefined {
  const { type } = part;
  const isServerTool =
    type === "server_tool_call" || type === "server_tool_use" || (part.builtin && type === "tool_call");
  if (isServerTool) return SERVER_TOOLS.get(part.name);
  const tool = ITEM_TYPES.get(type);
  if (tool === undefined) return undefined;
  if (part.status === "failed") return FREE;
  // Opening a page and searching within it are free.
  return (asObject(part.action).type ?? "search") === "search" ? tool : FREE;
}

function counted(tools: (string | undefined)[]): HostedToolUses | undefined {
  let uses: HostedToolUses | undefined;
  for (const tool of tools) {
    if (tool === undefined) continue;
    uses ??= {};
    if (tool !== FREE) uses[tool] = (uses[tool] ?? 0) + 1;
  }
  return uses;
}

function partsOf(item: unknown): unknown[] {
  const { parts, content, output } = asObject(item);
  const inner = parts ?? content ?? output;
  return Array.isArray(inner) ? inner : [item];
}

/** `reply` is a response, a message, or a list of messages or of parts. */
export function hostedToolsIn(reply: unknown): HostedToolUses | undefined {
  const tools: (string | undefined)[] = [];
  for (const item of Array.isArray(reply) ? reply : [reply])
    for (const part of partsOf(item)) if (isObject(part)) tools.push(toolOf(part));
  return counted(tools);
}

/** Sets the number of uses that the provider or the sender counted, which is more exact than the reply's parts. */
export function setUses(call: ModelFields, tool: string, count: unknown): void {
  if (!Number.isSafeInteger(count) || (count as number) < 0) return;
  if (count !== 0) call.hostedTools = { ...call.hostedTools, [tool]: count as number };
  else if (call.hostedTools) delete call.hostedTools[tool];
}

/** Gemini lists the queries with which it grounded its answer. */
export function readGrounding(call: ModelFields, metadata: unknown): void {
  const { webSearchQueries, web_search_queries } = asObject(metadata);
  const queries = asArray(webSearchQueries ?? web_search_queries).filter(Boolean);
  if (queries.length > 0) setUses(call, "web_search", new Set(queries).size);
}

/** Some senders list hosted calls among the reply's tool calls. Those that no result ever follows are not steps. */
export function separateHostedCalls(call: ModelFields): void {
  const { output } = call;
  if (!output?.toolCalls.some(({ id, name }) => ITEM_TYPES.has(name) || isHostedCallId(id))) return;
  call.hostedTools ??= counted(
    output.toolCalls.map(({ id, name }) => (isHostedCallId(id) ? SERVER_TOOLS : ITEM_TYPES).get(name)),
  );
  call.output = { ...output, toolCalls: output.toolCalls.filter(({ name }) => !ITEM_TYPES.has(name)) };
}
