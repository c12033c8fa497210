/**
 * The published precision of each built-in label, or the reason why it has none. `bench/labels.ts` measures these
 * figures on public agent runs.
 *
 *     publishedAccuracy("step_limit") // { method: "source-labelled", precision: 1, right: 114, sample: 114 }
 */
import type { Label } from "./catalogue.ts";

export interface MeasuredAccuracy {
  /**
   * `source-labelled`: every run with the label was compared with the data set's own labels. `model-labelled`: a
   * language model read a seeded sample of the findings.
   */
  method: "source-labelled" | "model-labelled";
  /** `right` divided by `sample`. */
  precision: number;
  right: number;
  sample: number;
}

export interface UnmeasuredAccuracy {
  method: "unmeasured";
  /** Why the public runs cannot measure the label, as a sentence. */
  reason: string;
}

export type Accuracy = MeasuredAccuracy | UnmeasuredAccuracy;

const measuredBy =
  (method: MeasuredAccuracy["method"]) =>
  (right: number, sample: number): MeasuredAccuracy => ({ method, precision: right / sample, right, sample });
const sourceLabelled = measuredBy("source-labelled");
const unmeasured = (reason: string): UnmeasuredAccuracy => ({ method: "unmeasured", reason });

const NO_DECLARED_RULE = unmeasured("It applies a rule that you declare, and the public runs declare none.");
const NO_STATE_CHECK = unmeasured("It restates a state check, and the public runs have none.");

const ACCURACY: Partial<Record<Label, Accuracy>> = {
  unknown_tool: sourceLabelled(58, 58),
  constraint_violation: NO_DECLARED_RULE,
  budget_exceeded: NO_DECLARED_RULE,
  step_limit: sourceLabelled(114, 114),
  unapproved_action: NO_DECLARED_RULE,
  forbidden_tool: NO_DECLARED_RULE,
  wrong_value: NO_STATE_CHECK,
  extra_effect: NO_STATE_CHECK,
  missing_effect: NO_STATE_CHECK,
};

/** Returns `undefined` for a label that the user defined. */
export const publishedAccuracy = (label: string): Accuracy | undefined =>
  Object.hasOwn(ACCURACY, label) ? ACCURACY[label as Label] : undefined;
