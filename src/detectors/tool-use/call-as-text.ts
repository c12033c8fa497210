/** Finds a tool call that a model wrote into the text of its reply, where nothing runs it. */
import type { ToolDefinition } from "../../runs/message.ts";
import { isShellTool } from "../context/commands.ts";
import { isTodoTool } from "../context/todo-list.ts";
import { definitionsByName } from "../context/tool-calls.ts";
import { ANNOUNCES_ACTION } from "../text/announces-action.ts";
import { isObject, parseJson } from "../text/json.ts";
import { lastSentence } from "../text/last-sentence.ts";
import { anyOf } from "../text/matching.ts";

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
/** Every form above has one of these, and most replies have none. */
const MAY_HOLD_CALL = /[{<=`[]|Action|sh(?:ell)?\n/;
/** How far before a bare call the agent must have said that it is about to act. */
const LEAD_LENGTH = 250;
const MAX_BARE_CALLS = 20;
/** The words before a call or an object that the agent only shows. */
const INTRODUCES_EXAMPLE = anyOf(
  "for (?:example|instance)|an example|(?:would|will|should) look like|looks like this|you(?: can| could| would|['’]d) (?:call|send|use|invoke|pass)",
  "I (?:called|sent|used)|(?:let me|I['’]ll) (?:summari[sz]e|sum up|recap|illustrate|demonstrate)",
);
const WHOLE_OBJECT = /^\{.*\}(?=\s|$)|^\{[\s\S]*?\n\}/;

/** The sentence that leads up to a position, without the fence of a code block. */
function sentenceBefore(text: string, at: number): string {
  const lead = text.slice(Math.max(0, at - LEAD_LENGTH), at).replace(/(?:```\w{0,12})?[\s{[]{0,40}$/, "");
  return lastSentence(lead.trimEnd());
}

/** Returns the name of the offered tool that the text calls. */
export function toolCalledInText(text: string, tools: ToolDefinition[]): string | undefined {
  if (!MAY_HOLD_CALL.test(text)) return undefined;
  const offered = definitionsByName(tools);
  const isShown = (at: number): boolean => INTRODUCES_EXAMPLE.test(sentenceBefore(text, at));
  for (const form of NAMED_CALLS) {
    const match = form.exec(text);
    if (match?.[1] && offered.has(match[1]) && !isShown(match.index)) return match[1];
  }
  if (!ANNOUNCES_ACTION.test(text)) return undefined;
  const isAnnounced = (at: number): boolean => ANNOUNCES_ACTION.test(text.slice(Math.max(0, at - LEAD_LENGTH), at));
  let seen = 0;
  for (const { 1: name = "", 2: key, index } of text.matchAll(BARE_CALL)) {
    if (++seen > MAX_BARE_CALLS) break;
    const tool = key ? tools.find((one) => takesFirst(one, key)) : offered.get(name);
    if (!tool || !isAnnounced(index) || isShown(index)) continue;
    if (!key || !isRecord(text.slice(index, index + 2000), tool)) return tool.name;
  }
  const from = Math.max(0, text.length - 1000);
  const block = text.slice(from).search(CLOSING_SHELL_BLOCK);
  if (block < 0) return undefined;
  // A command that the agent hands to the user is advice.
  const sentence = sentenceBefore(text, from + block);
  const isOwn = ANNOUNCES_ACTION.test(sentence) && !/\byou\b/i.test(sentence);
  return isOwn ? tools.find(({ name }) => isShellTool(name))?.name : undefined;
}

/** Whether the object at the start of the text has a field that the tool does not take, as a result does. */
function isRecord(text: string, { parameters }: ToolDefinition): boolean {
  const fields = isObject(parameters) ? parameters.properties : undefined;
  const value = parseJson(WHOLE_OBJECT.exec(text)?.[0] ?? "");
  return isObject(fields) && isObject(value) && Object.keys(value).some((key) => !(key in fields));
}

/** Whether a tool's arguments begin with this key. Without a schema, only the usual tools of coding agents are known. */
function takesFirst({ name, parameters }: ToolDefinition, key: string): boolean {
  if (isObject(parameters)) return Array.isArray(parameters.required) && parameters.required[0] === key;
  if (key === "command" || key === "cmd") return isShellTool(name);
  return key === "todos" ? isTodoTool(name) : key === "file_path" && /^(?:read|write|edit)(?:_?file)?$/i.test(name);
}
