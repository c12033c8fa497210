/** Finds the recorded step that matches an action of the agent, or describes how the agent diverged. */

import { maskSecrets } from "../../../src/contract/masking.ts";
import type { Divergence } from "./journal.ts";
import { brief, firstMismatch, type Mismatch } from "./json-diff.ts";
import { type Action, isExpected, type Recording, type Step, titleOf } from "./recording.ts";
import { createTextMatcher } from "./text-matcher.ts";

export type Match = { step: Step } | { divergence: Divergence };

export const summaryOf = (action: Action): string =>
  action.kind === "tool" || action.kind === "end"
    ? `${titleOf(action)} ${brief("arguments" in action.input ? action.input.arguments : action.input)}`
    : titleOf(action);

const overlap = (a: Step, b: Step): boolean => a !== b && a.startedAt < b.endedAt && b.startedAt < a.endedAt;

export class Matcher {
  readonly #recording: Recording;
  readonly #sameText: (recorded: string, actual: string) => boolean;
  /** Whether steps must happen in their recorded order. That is not required if the run had parallel branches. */
  readonly #isOrdered: boolean;

  constructor(recording: Recording, redacted: (text: string) => string) {
    const { steps, liveModel } = recording;
    const same = createTextMatcher(steps);
    this.#recording = recording;
    this.#sameText = (recorded, actual) =>
      same(recorded, actual) || same(recorded, redacted(actual)) || same(recorded, maskSecrets(redacted(actual)));
    const branches = (a: Step) => steps.some((b) => overlap(a, b) && !(a.callId && b.callId));
    this.#isOrdered = !liveModel && !steps.some(branches);
  }

  match(action: Action, played: ReadonlySet<number>, callId?: string): Match {
    const { steps, liveModel } = this.#recording;
    const open = steps.filter((step) => !played.has(step.number) && isExpected(step, liveModel));
    const sameKind = open.filter(({ kind }) => kind === action.kind);
    const linked = callId ? sameKind.filter((step) => step.callId === callId) : [];
    const step = [...linked, ...sameKind].find((each) => each.name === action.name && !this.#mismatch(each, action));

    const [next] = open;
    if (!next) return { divergence: stepDivergence(steps.length + 1, "unrecorded", action, "nothing more", action) };
    if (step) {
      const isEarly = this.#isOrdered && step !== next && !this.#areSiblings(next, step);
      return isEarly ? { divergence: stepDivergence(next.number, "missing", next, summaryOf(next), action) } : { step };
    }

    const due = this.#isOrdered ? sameKind.filter((each) => each === next || this.#areSiblings(next, each)) : sameKind;
    const intended = [...linked, ...due].find(({ name }) => name === action.name || action.kind === "model");
    const mismatch = intended && (action.kind !== "end" || intended === next) && this.#mismatch(intended, action);
    if (mismatch)
      return { divergence: { step: intended.number, kind: "changed", title: titleOf(intended), ...mismatch } };
    return action.kind === "end"
      ? { divergence: stepDivergence(next.number, "missing", next, summaryOf(next), action) }
      : { divergence: stepDivergence(next.number, "unrecorded", action, summaryOf(next), action) };
  }

  #mismatch(step: Step, action: Action): Mismatch | undefined {
    return firstMismatch(step.input, action.input, this.#sameText);
  }

  /** The tools that one reply asks for may be called in any order. */
  #areSiblings(first: Step, second: Step): boolean {
    const between = this.#recording.steps.slice(first.number - 1, second.number);
    return between.every(({ kind, callId }) => kind !== "model" && callId !== undefined);
  }
}

function stepDivergence(
  step: number,
  kind: Divergence["kind"],
  subject: Action,
  expected: string,
  action: Action,
): Divergence {
  return { step, kind, title: titleOf(subject), path: "", expected, actual: summaryOf(action) };
}
