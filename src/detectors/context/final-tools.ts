import { memoizeByName } from "../../contract/memoize.ts";
import { isListed, type Rules } from "../policy.ts";
import { wordsOfName } from "../text/matching.ts";
import { isHandoff } from "./tool-effect.ts";

/** Words in the names of tools by which an agent answers, hands in its work or gives the turn to a person. */
const FINAL_WORDS = new Set(
  `final finish finished submit done complete completed completion accomplished terminate end exit quit stop hangup
  answer respond response reply result output report ask human`.split(/\s+/),
);

const isFinalByName = memoizeByName((name): boolean => {
  const words = wordsOfName(name);
  // `get_report` only looks something up.
  const isLookup = words.some((word) => /^(?:get|read|list|search|find|fetch|check|bash|task)$/.test(word));
  const isFinal = words.some((word) => FINAL_WORDS.has(word) && !(isLookup && /^(?:re|output|answer)/.test(word)));
  return isFinal || isHandoff(name) || passesTurn(name);
});

/** Whether a tool leaves the next step to someone else: it asks a person, presents a plan or hands the case over. */
export const passesTurn = memoizeByName((name): boolean => {
  const words = wordsOfName(name).join(" ");
  return /\b(?:ask (?:user|followup)|human|escalate|escalation|hand ?off|transfer (?:call|to)|exit plan)\b/.test(words);
});

/** Whether a call of this tool is a proper end of a run. The policy's list replaces the guess from the name. */
export const isFinalTool = (name: string, { tools }: Rules): boolean =>
  tools.final ? isListed(name, tools.final) : isFinalByName(name);
