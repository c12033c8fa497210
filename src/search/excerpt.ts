/** The wording of a match, for the console and the command line. */
import type { TextKind } from "./run-texts.ts";

const PLACES: Record<TextKind, (step: string) => string> = {
  user: () => "user's message",
  assistant: () => "agent's message",
  reasoning: () => "agent's reasoning",
  arguments: (step) => `arguments of ${step}`,
  result: (step) => `result of ${step}`,
  input: (step) => `task of ${step}`,
  output: (step) => `output of ${step}`,
};

export const placeOf = ({ kind, step_name }: { kind: TextKind; step_name: string }): string =>
  PLACES[kind](step_name || "a step");

/** The words before the phrase, the phrase and the words after it, on one line. */
export const excerptOf = ({ before, text, after }: { before: string; text: string; after: string }): string[] =>
  [before, text, after].map((part) => part.replace(/\s+/g, " "));
