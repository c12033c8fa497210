/** Reads the to-do list that an agent keeps for itself, from its calls of a planning tool. */
import { memoizeByName } from "../../contract/memoize.ts";
import { isObject, parseJson } from "../text/json.ts";
import { wordsOfName } from "../text/matching.ts";
import type { ToolCallInfo } from "./tool-calls.ts";

export interface TodoItem {
  text: string;
  state: "pending" | "started" | "closed";
}

/** Only tools that agent harnesses provide. A tool such as `add_todo` edits the user's list, which may stay open. */
const TODO_TOOL = /(?:^| )(?:todo ?write|write todos|update plan|(?:update|manage) todo list|set todos)$/;
const CHECKBOX = /^[ \t]{0,20}(?:[-*] )?\[([ xX~-])\] (.{1,300})/gm;

export const isTodoTool = memoizeByName((name): boolean => TODO_TOOL.test(wordsOfName(name).join(" ")));

/** The list after the given calls of a to-do tool, in order. */
export function todoListAfter(calls: ToolCallInfo[]): TodoItem[] {
  const items = new Map<unknown, TodoItem>();
  // A call replaces the list, unless it says `merge`.
  const isMerge = ({ arguments: given }: ToolCallInfo): boolean => isObject(given) && given.merge === true;
  const lastWhole = calls.findLastIndex((call) => !isMerge(call));
  for (const { arguments: given } of calls.slice(Math.max(0, lastWhole))) {
    for (const entry of entriesIn(given)) {
      const text = [entry.content, entry.step, entry.title, entry.description].find((one) => typeof one === "string");
      const key = entry.id ?? entry;
      items.set(key, { text: text ?? items.get(key)?.text ?? "", state: stateOf(String(entry.status)) });
    }
  }
  return [...items.values()];
}

function entriesIn(given: unknown): Record<string, unknown>[] {
  const list = isObject(given) ? (given.todos ?? given.plan ?? given.todoList ?? given.items) : undefined;
  const parsed = typeof list === "string" ? parseJson(list) : list;
  if (Array.isArray(parsed)) return parsed.filter(isObject);
  if (typeof list !== "string") return [];
  return [...list.matchAll(CHECKBOX)].map(([, mark, content]) => ({
    content,
    status: mark === " " ? "pending" : mark?.toLowerCase() === "x" ? "completed" : "in_progress",
  }));
}

function stateOf(status: string): TodoItem["state"] {
  if (/^(?:pending|not.started|todo|open|blocked)$/i.test(status)) return "pending";
  return /^in.?progress$/i.test(status) ? "started" : "closed";
}
