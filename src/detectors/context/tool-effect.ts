import { memoizeByName } from "../../contract/memoize.ts";
import { wordsOfName } from "../text/matching.ts";

export type ToolEffect = "read" | "write" | "";

const verbs = (list: string): Set<string> => new Set(list.split(/\s+/));

const READS = verbs(`get list read search find fetch lookup look query retrieve check view show describe count browse
  inspect calculate compute think grep glob load preview validate estimate summarize analyze compare`);

const WRITES = verbs(`send post create add update modify edit change set reset write append insert delete remove cancel
  book reserve schedule reschedule pay transfer refund return exchange buy purchase checkout charge invite share forward
  reply publish submit upload push merge deploy move rename grant revoke enable disable suspend resume close assign
  approve save put patch drop archive place issue withdraw deposit subscribe unsubscribe register apply install
  notify`);

/** The first word of a tool's name that is a known verb, or `""`. */
export const verbOf = memoizeByName((name): string => {
  // A namespace such as `schedule.` or `mcp__deploy__` says nothing about the action.
  const own =
    name
      .slice(0, 200)
      .split(/[./:]|__/)
      .at(-1) ?? "";
  return wordsOfName(own).find((word) => READS.has(word) || WRITES.has(word)) ?? "";
});

/** Whether a tool passes the conversation to another agent or a person. Such a tool is not a write. */
export const isHandoff = memoizeByName((name) =>
  /^(?:transfer_?(?:back_?)?to|hand_?(?:off|over)|delegate|escalate|route_?to)/i.test(name),
);

/** Guesses from a tool's name whether it reads or writes. Returns `""` if the name does not tell. */
export const effectByName = memoizeByName((name): ToolEffect => {
  const verb = isHandoff(name) ? "" : verbOf(name);
  return WRITES.has(verb) ? "write" : verb ? "read" : "";
});
