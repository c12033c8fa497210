/** Chooses the texts by which a run can be found: what was said in it, each text once. */
import type { Message } from "../runs/message.ts";
import type { Run } from "../runs/run.ts";
import type { ModelStep } from "../runs/step.ts";
import { sinceLastTurn } from "../runs/turns.ts";
import { unescapeJson } from "./json-escapes.ts";

/** `input` and `output` are an agent's task and answer, or the output of a step such as a retrieval. */
export const TEXT_KINDS = ["user", "assistant", "reasoning", "arguments", "result", "input", "output"] as const;
export type TextKind = (typeof TEXT_KINDS)[number];

/** Three lists of the same length. */
export interface RunTexts {
  texts: string[];
  kinds: TextKind[];
  /** The step that holds each text, counted from 1. */
  positions: number[];
}

/**
 * System prompts and tool definitions are left out, because their words would find every run of an agent. A text that
 * occurs twice stays with its first step, so a tool's result belongs to the tool, not to the model call that reads it.
 */
export function textsOf({ content, steps, closingMessages }: Run): RunTexts {
  const found: RunTexts = { texts: [], kinds: [], positions: [] };
  if (content === "fingerprints" || (content === "none" && !steps.some(hasOutput))) return found;
  const seen = new Set<string>();
  const add = (index: number, kind: TextKind, text: string | null | undefined) => {
    if (!text || seen.size === seen.add(text).size) return;
    found.texts.push(unescapeJson(text));
    found.kinds.push(kind);
    found.positions.push(index + 1);
  };
  const addMessage = (index: number, message: Message) => {
    if (message.role === "system") return;
    add(index, message.role === "tool" ? "result" : message.role, message.text);
    if (message.role !== "assistant") return;
    add(index, "assistant", message.refusal);
    add(index, "reasoning", message.reasoning);
  };

  for (const [index, step] of steps.entries()) {
    if (step.kind === "model") {
      for (const message of newMessages(step)) addMessage(index, message);
      if (step.output) addMessage(index, step.output);
    } else if (step.kind === "tool") {
      add(index, "arguments", step.arguments);
      add(index, "result", step.result ?? step.error?.message);
    } else if (step.kind === "retrieval" || step.kind === "other") {
      add(index, "output", step.output);
    }
  }
  for (const message of closingMessages ?? []) addMessage(steps.length - 1, message);
  // An agent's task and answer mostly repeat a message, whose step is the better place to look.
  for (const [index, step] of steps.entries()) {
    if (step.kind !== "agent") continue;
    add(index, "input", step.input);
    add(index, "output", step.output);
  }
  return found;
}

/** `Run.content` does not count the output of a retrieval or of another plain step. */
const hasOutput = (step: Run["steps"][number]): boolean =>
  (step.kind === "retrieval" || step.kind === "other") && step.output !== null;

/**
 * An agent's first call also carries the earlier turns of its conversation, which belong to earlier runs. Of those, only
 * the user's latest request is this run's too.
 */
function newMessages({ input }: ModelStep): Message[] {
  if (!input?.some(({ role }) => role === "assistant")) return input ?? [];
  const recent = sinceLastTurn(input);
  if (recent.some(({ role }) => role === "user")) return recent;
  const untilRequest = input.slice(0, input.findLastIndex(({ role }) => role === "user") + 1);
  return sinceLastTurn(untilRequest).concat(recent);
}
