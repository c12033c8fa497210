/** Expands the entries of a request's tool list that stand for several tools. */
import type { ToolDefinition } from "../../runs/message.ts";
import { asObject, type JsonObject, nonEmptyString } from "./json.ts";

const POINTER_AND_KEYS = `double_click hold_key key left_click left_click_drag left_mouse_down left_mouse_up middle_click
  mouse_move right_click screenshot scroll triple_click type wait zoom`;

/** The members of Anthropic's toolsets, from the types of its SDK. A request names only the set. */
const TOOLSETS = new Map([
  ["computer_toolset_20260801", `${POINTER_AND_KEYS} cursor_position`],
  [
    "browser_toolset_20260801",
    `${POINTER_AND_KEYS} close_tab file_upload find form_input get_page_text hover javascript_exec list_tabs navigate
    new_tab read_console read_network read_page scroll_to switch_tab`,
  ],
]);

/** The types of entry whose tools are named elsewhere: by an MCP server, by a search for tools or by the provider. */
const OPEN_TYPE = /toolset|^(?:namespace|mcp|mcp_?servers?|tool_search|computer_?use)$/i;

/** In Gemini, a built-in tool has no name or type. The name of its only field says what it is. */
const GEMINI_TOOL =
  /^(?:google_?(?:search|maps)|enterprise_?web|code_?execution|url_?context|computer_?use|file_?search|mcp_?servers)/i;

export const geminiToolsOf = (tool: JsonObject): JsonObject[] =>
  Object.keys(tool).flatMap((type) => (tool[type] && GEMINI_TOOL.test(type) ? [{ type }] : []));

/** Returns `undefined` for an entry that is one tool. */
export function membersOf(entry: JsonObject): ToolDefinition[] | undefined {
  // The AI SDK has the provider's type in an id such as `openai.mcp`. Some senders copy the type into the name.
  const type = nonEmptyString(entry.id)?.split(".")[1] ?? nonEmptyString(entry.type);
  const name = nonEmptyString(entry.name);
  const kind = type === "function" && name?.includes("_toolset_") ? name : type;
  if (kind === undefined || !OPEN_TYPE.test(kind)) return undefined;

  const known = TOOLSETS.get(kind);
  if (known === undefined) return [{ name: name ?? kind, open: true }];
  const namespace = kind.slice(0, kind.indexOf("_"));
  const enabled = known.split(/\s+/).filter((member) => asObject(asObject(entry.configs)[member]).enabled !== false);
  // A framework may report every member's call under the name that it gave to the set.
  return [{ name: name ?? namespace }, ...enabled.map((member) => ({ name: member, namespace }))];
}
