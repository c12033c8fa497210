/** The items and tools of OpenAI's Responses API. New kinds come often, so each is read by its shape where it can be. */
import { type Message, media, type Part, type ToolCallPart, type ToolDefinition, toolResult } from "./messages.ts";
import { partsOf, type WireContent } from "./openai-parts.ts";

export interface WireTool extends Omit<ToolDefinition, "name"> {
  name?: string;
  /** The members of a namespace. */
  tools?: WireTool[];
}

type ToolUpdate = { [Change in "add" | "replace"]?: { definition?: WireTool }[] };

export interface Item {
  type?: string;
  id?: string;
  role?: string;
  status?: string;
  content?: WireContent;
  summary?: { text: string }[];
  call_id?: string;
  name?: string;
  namespace?: string;
  arguments?: unknown;
  input?: string;
  output?: unknown;
  action?: { type?: string };
  execution?: string;
  environment?: { type?: string };
  tools?: WireTool[] | ToolUpdate;
}

/** The provider runs these, although they have a call id and do not say who runs them. */
const HOSTED = ["program", "clock_call"];
/** These change the model's settings or point to a stored item, and say nothing themselves. */
const SILENT = ["item_reference", "additional_tools", "configuration_update", "compaction_trigger"];
const WITH_ARGUMENTS = ["function_call", "custom_tool_call", "tool_search_call"];
/** The fields of any other call that do not say what to do. Two equal calls differ in them. */
const ENVELOPE = ["type", "id", "call_id", "status", "created_by"];
const CONTENT_TYPE = /^(?:input_\w+|(?:output_)?text|computer_screenshot)$/;

const isResult = ({ type }: Item): boolean => type?.endsWith("_output") === true;

const isHosted = ({ type = "", execution, environment }: Item): boolean =>
  execution === "server" || HOSTED.includes(type) || environment?.type?.startsWith("container") === true;

/** Whether the application has to carry this item out. */
export const isCall = (item: Item): boolean =>
  item.type === "function_call" || (Boolean(item.call_id && item.type?.endsWith("_call")) && !isHosted(item));

/** The API lists an assistant's turn as separate items; the conventions want one message. */
export function messagesOf(items: Item[]): Message[] {
  const messages: Message[] = [];
  const hosted = new Set<string | undefined>();
  for (const item of items) {
    if (SILENT.includes(item.type ?? (item.role ? "message" : "item_reference"))) continue;
    if (item.call_id && isHosted(item)) hosted.add(item.call_id);
    const isAnswer = isResult(item) && !isHosted(item) && !hosted.has(item.call_id);
    const role = item.role ?? (isAnswer ? "tool" : "assistant");
    const parts = isAnswer ? [resultOf(item)] : partsOfItem(item);
    const last = messages.at(-1);
    if (role === "assistant" && last?.role === role) last.parts.push(...parts);
    else messages.push({ role: role === "developer" ? "system" : role, parts });
  }
  return messages;
}

/** The parts of a reply. A call whose result is in the same reply was run by the provider, whatever its kind. */
export function outputOf(items: Item[]): Part[] {
  const answered = new Set(items.filter(isResult).map((item) => item.call_id));
  return items.flatMap((item) => (item.call_id && answered.has(item.call_id) ? serverPartOf(item) : partsOfItem(item)));
}

const serverPartOf = ({ type = "" }: Item): Part => ({ type: "server_tool_call", name: type });

function partsOfItem(item: Item): Part[] {
  const { type, summary, content } = item;
  if (!type || type === "message") return partsOf(content);
  if (type !== "reasoning") return [isCall(item) ? callOf(item) : serverPartOf(item)];
  // Servers of open models give the reasoning itself, and no summary.
  const texts = summary?.length ? summary : Array.isArray(content) ? content : [];
  return texts.map(({ text = "" }) => ({ type, content: text }));
}

export function callOf(item: Item): ToolCallPart {
  const { type = "", call_id: id = "", name = type.replace(/_call$/, ""), namespace } = item;
  const instruction = () => Object.fromEntries(Object.entries(item).filter(([key]) => !ENVELOPE.includes(key)));
  return {
    type: "tool_call",
    id,
    name,
    arguments: WITH_ARGUMENTS.includes(type) ? (item.arguments ?? item.input ?? "") : instruction(),
    namespace: namespace ?? undefined,
    item_type: type === "function_call" ? undefined : type,
  };
}

function resultOf(item: Item): Part {
  // The result of a local shell call has the call's id as its own.
  const { call_id: id = item.id, output, status } = item;
  const list = Array.isArray(output) ? output : output ? [output] : [];
  const failed = status === "failed" || list.some((command) => command?.outcome && command.outcome.exit_code !== 0);
  if (typeof output === "string") return toolResult(id, partsOf(output), failed);
  if (!item.tools && list.every((part) => CONTENT_TYPE.test(part?.type))) return toolResult(id, partsOf(list), failed);
  // A tool search may return a server's entry with its credentials, so only the names are kept.
  const response = item.tools ? definitionsOf(toolsIn(item)).map(({ name }) => name) : withoutMedia(output);
  return { ...toolResult(id, [], failed), response };
}

const withoutMedia = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === "string" && /^data:[^,\s]+;base64,/.test(each) ? media("file", each) : each,
  );

/** The tools that an item adds to those of the request. */
export function toolsIn({ type, tools }: Item): WireTool[] {
  if (!tools || type === "mcp_list_tools") return [];
  return Array.isArray(tools) ? tools : (tools.add ?? tools.replace ?? []).flatMap((entry) => entry.definition ?? []);
}

/** A built-in tool gets the name that `callOf` gives to its calls. */
export const definitionsOf = (tools: WireTool[]): ToolDefinition[] =>
  tools.flatMap(({ type, name, description, parameters, tools: members }): ToolDefinition | ToolDefinition[] => {
    if (members) return definitionsOf(members).map((member) => ({ ...member, namespace: name }));
    return {
      type,
      name: name ?? (type === "computer_use_preview" ? "computer" : type),
      description: description ?? undefined,
      parameters: parameters ?? undefined,
    };
  });
