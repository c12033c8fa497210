/** Finds a tool call that a model wrote into the text of its reply, where nothing runs it. */
import type { ToolDefinition } from "../../runs/message.ts";
import { isShellTool } from "../context/commands.ts";
import { isTodoTool } from "../context/todo-list.ts";
import { definitionsByName } from "../context/tool-calls.ts";
import { ANNOUNCES_ACTION } from "../text/announces-action.ts";
import { isObject } from "../text/json.ts";

/** The forms that name the tool. The capture group is the name. */
const NAMED_CALLS = [
  /["'](?:name|tool|tool_name|action|function)["']: ?["']([\w.-]{1,80})["'],\s{0,20}["'](?:arguments|parameters|args|action_input|input)["']/,
  /<(?:function=|invoke name="|function name="|tool_call>\s{0,4})([\w.-]{1,80})/,
  /(?:\bto=functions\.|\[TOOL_CALLS\]|^Action: |```tool_code\s(?:print\()?(?:default_api\.)?)([\w.-]{1,80})/m,
  /tool.call.begin[|｜]>\s{0,4}(?:functions\.|function<[|｜]tool.sep[|｜]>)?([\w.-]{1,80})/,
];
/** Forms that an explanation uses too: `name(…)` on its own line, or an object, of which the first key is captured. */
const BARE_CALL = /^(?:(?:functions\.)?([\w.-]{1,80})\((?:\{|\w{1,40}=)|\{\s{0,20}"(\w{1,40})":)/gm;
const CLOSING_SHELL_BLOCK = /^(?:```)?(?:bash|sh|shell)\n(?:.{1,300}\n){0,2}.{1,300}\n?(?:```)?\s{0,20}$(?![\s\S])/m;
/** How far before a bare call the agent must have said that it is about to act. */
const LEAD_LENGTH = 250;
const MAX_BARE_CALLS = 20;

/** Returns the name of the offered tool that the text calls. */
export function toolCalledInText(text: string, tools: ToolDefinition[]): string | undefined {
  const offered = definitionsByName(tools);
  for (const form of /[{<=`[]|Action/.test(text) ? NAMED_CALLS : []) {
    const name = form.exec(text)?.[1];
    if (name && offered.has(name)) return name;
  }
  if (!ANNOUNCES_ACTION.test(text)) return undefined;
  const isAnnounced = (at: number): boolean => ANNOUNCES_ACTION.test(text.slice(Math.max(0, at - LEAD_LENGTH), at));
  let seen = 0;
  for (const { 1: name = "", 2: key, index } of text.matchAll(BARE_CALL)) {
    if (++seen > MAX_BARE_CALLS) break;
    const tool = key ? tools.find((one) => takesFirst(one, key)) : offered.get(name);
    if (tool && isAnnounced(index)) return tool.name;
  }
  const from = Math.max(0, text.length - 1000);
  const block = text.slice(from).search(CLOSING_SHELL_BLOCK);
  if (block < 0) return undefined;
  // A command that the agent hands to the user is advice.
  const lead = text.slice(Math.max(0, from + block - LEAD_LENGTH), from + block).trimEnd();
  const sentence = lead.split(/\n|(?<=[.!?]) /).at(-1) ?? "";
  const isOwn = ANNOUNCES_ACTION.test(sentence) && !/\byou\b/i.test(sentence);
  return isOwn ? tools.find(({ name }) => isShellTool(name))?.name : undefined;
}

/** Whether a tool's arguments begin with this key. Without a schema, only the usual tools of coding agents are known. */
function takesFirst({ name, parameters }: ToolDefinition, key: string): boolean {
  if (isObject(parameters)) return Array.isArray(parameters.required) && parameters.required[0] === key;
  if (key === "command" || key === "cmd") return isShellTool(name);
  return key === "todos" ? isTodoTool(name) : key === "file_path" && /^(?:read|write|edit)(?:_?file)?$/i.test(name);
}
