/** Finds the recorded step for what the agent does, or says how it has left the recording. */

import type { Divergence } from "./journal.ts";
import { brief, firstMismatch, type Mismatch } from "./json-diff.ts";
import { isExpected, type Move, type Recording, type Step, titleOf } from "./recording.ts";
import { sameTextIn } from "./text-matcher.ts";

export type Match = { step: Step } | { divergence: Divergence };

export const summaryOf = (move: Move): string =>
  move.kind === "tool" || move.kind === "end"
    ? `${titleOf(move)} ${brief("arguments" in move.asked ? move.asked.arguments : move.asked)}`
    : titleOf(move);

const overlap = (a: Step, b: Step): boolean => a !== b && a.startedAt < b.endedAt && b.startedAt < a.endedAt;

export class Matcher {
  readonly #recording: Recording;
  readonly #sameText: (recorded: string, actual: string) => boolean;
  /** Where branches ran side by side, the order of their steps was down to timing. */
  readonly #isOrdered: boolean;

  constructor(recording: Recording, redacted: (text: string) => string) {
    const { steps, liveModel } = recording;
    const same = sameTextIn(steps);
    this.#recording = recording;
    this.#sameText = (recorded, actual) => same(recorded, actual) || same(recorded, redacted(actual));
    const branches = (a: Step) => steps.some((b) => overlap(a, b) && !(a.callId && b.callId));
    this.#isOrdered = !liveModel && !steps.some(branches);
  }

  match(move: Move, played: ReadonlySet<number>, callId?: string): Match {
    const { steps, liveModel } = this.#recording;
    const open = steps.filter((step) => !played.has(step.number) && isExpected(step, liveModel));
    const alike = open.filter(({ kind }) => kind === move.kind);
    const linked = callId ? alike.filter((step) => step.callId === callId) : [];
    const step = [...linked, ...alike].find((each) => each.name === move.name && !this.#mismatch(each, move));

    const [next] = open;
    if (!next) return { divergence: whole(steps.length + 1, "unrecorded", move, "nothing more", move) };
    if (step) {
      const isEarly = this.#isOrdered && step !== next && !this.#areSiblings(next, step);
      return isEarly ? { divergence: whole(next.number, "missing", next, summaryOf(next), move) } : { step };
    }

    const due = this.#isOrdered ? alike.filter((each) => each === next || this.#areSiblings(next, each)) : alike;
    const meant = [...linked, ...due].find(({ name }) => name === move.name || move.kind === "model");
    const mismatch = meant && (move.kind !== "end" || meant === next) && this.#mismatch(meant, move);
    if (mismatch) return { divergence: { step: meant.number, kind: "changed", title: titleOf(meant), ...mismatch } };
    return move.kind === "end"
      ? { divergence: whole(next.number, "missing", next, summaryOf(next), move) }
      : { divergence: whole(next.number, "unrecorded", move, summaryOf(next), move) };
  }

  #mismatch(step: Step, move: Move): Mismatch | undefined {
    return firstMismatch(step.asked, move.asked, this.#sameText);
  }

  /** The tools that one reply asks for may be called in any order. */
  #areSiblings(first: Step, second: Step): boolean {
    const between = this.#recording.steps.slice(first.number - 1, second.number);
    return between.every(({ kind, callId }) => kind !== "model" && callId !== undefined);
  }
}

function whole(step: number, kind: Divergence["kind"], subject: Move, expected: string, move: Move): Divergence {
  return { step, kind, title: titleOf(subject), path: "", expected, actual: summaryOf(move) };
}
