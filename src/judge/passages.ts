/** What the judge reads of a run: each message, call, result and error once, with the step that it belongs to. */

import type { ErrorReport } from "../contract/error-classes.ts";
import { excerpt } from "../detectors/text/quote.ts";
import type { Message } from "../runs/message.ts";
import type { Run } from "../runs/run.ts";
import type { ModelStep, Step } from "../runs/step.ts";

export interface Passage {
  /** The step's position, counted from 1. A passage that belongs to no step has none, and cannot be cited. */
  step?: number;
  kind: string;
  /** The agent, tool or check. */
  name?: string;
  text: string;
}

type Piece = [kind: string, name: string | undefined, text: string | null | undefined];

const NAME_LENGTH = 60;

export function passagesOf(run: Run): Passage[] {
  const shown = new Shown(run);
  const firstCall = run.steps.find((step): step is ModelStep => step.kind === "model" && step.tools !== null);
  return [
    ...toPassages(undefined, [["available tools", undefined, firstCall?.tools?.map(({ name }) => name).join(", ")]]),
    ...run.steps.flatMap((step, index) =>
      toPassages(index + 1, [...piecesOf(step, shown), ["error", step.name, errorText(step.error)]]),
    ),
    ...toPassages(undefined, [
      ...(run.closingMessages ?? []).filter((message) => shown.isNew(message)).map(messagePiece),
      ["ending", undefined, [run.ending, errorText(run.error)].filter(Boolean).join(": ")],
    ]),
  ];
}

const toPassages = (step: number | undefined, pieces: Piece[]): Passage[] =>
  pieces.flatMap(([kind, name, text]) =>
    text?.trim() ? { step, kind, name: name ? excerpt(name, NAME_LENGTH) : undefined, text } : [],
  );

const errorText = (error: ErrorReport | null): string =>
  error ? [error.type, error.message].filter(Boolean).join(": ") || "failed" : "";

const messagePiece = ({ role, name, text }: Message): Piece => [role, name, text];

function piecesOf(step: Step, shown: Shown): Piece[] {
  switch (step.kind) {
    case "agent":
      return [
        ["task", step.name, shown.isInMessage(step.input) ? null : step.input],
        ["final answer", step.name, shown.isInMessage(step.output) ? null : step.output],
      ];
    case "model":
      if (step.operation !== "chat") return [];
      return [
        ...(step.input ?? []).filter((message) => shown.isNew(message)).map(messagePiece),
        ["assistant", step.agent, step.output?.text || step.output?.refusal],
      ];
    case "tool":
      return [
        ["tool call", step.name, step.arguments || "(arguments not captured)"],
        ["tool result", step.name, step.result === step.error?.message ? null : step.result],
      ];
    case "check": {
      const differences = step.differences.length > 0 ? ` ${JSON.stringify(step.differences)}` : "";
      return step.passed === null ? [] : [["check", step.name, (step.passed ? "passed" : "failed") + differences]];
    }
    case "approval":
      return [["approval", step.name, step.decision]];
    case "route":
      return [];
    default:
      return [[step.kind === "retrieval" ? "retrieved" : "output", step.name, step.output]];
  }
}

/** A model call repeats its system prompt and the results of earlier steps, and an agent span repeats the messages. */
class Shown {
  readonly #prompts = new Set<string>();
  readonly #results = new Set<string | null>();
  readonly #messages = new Set<string | null | undefined>();

  constructor({ steps }: Run) {
    for (const step of steps) {
      if (step.kind === "tool") this.#results.add(step.result);
      if (step.kind === "other" || step.kind === "retrieval") this.#results.add(step.output);
      if (step.kind !== "model") continue;
      for (const message of [...(step.input ?? []), step.output]) this.#messages.add(message?.text);
    }
  }

  isNew({ role, text }: Message): boolean {
    if (role === "system") return this.#prompts.size < this.#prompts.add(text).size;
    return !this.#results.has(text);
  }

  isInMessage(text: string | null): boolean {
    return this.#messages.has(text);
  }
}
