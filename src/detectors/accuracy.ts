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
const modelLabelled = measuredBy("model-labelled");
const unmeasured = (reason: string): UnmeasuredAccuracy => ({ method: "unmeasured", reason });

const NO_DECLARED_RULE = unmeasured("It applies a rule that you declare, and the public runs declare none.");
const NO_STATE_CHECK = unmeasured("It restates a state check, and the public runs have none.");
const NO_USAGE = unmeasured("It needs token counts or finish reasons, which the public transcripts do not have.");
const NO_HANDOFFS = unmeasured(
  "No public run gets it. The one set with several agents is a chat, without sub-agent spans or handoff tools.",
);

const ACCURACY: Record<Label, Accuracy> = {
  invalid_format: modelLabelled(30, 30),
  unknown_tool: sourceLabelled(62, 62),
  invalid_arguments: sourceLabelled(175, 211),
  ungrounded_argument: modelLabelled(26, 30),
  tool_error: modelLabelled(28, 30),
  tool_schema_drift: unmeasured("It needs a tool that changes over time, and the tools of the public runs do not."),
  constraint_violation: NO_DECLARED_RULE,
  budget_exceeded: NO_DECLARED_RULE,
  unfinished_todos: modelLabelled(28, 30),
  loop: modelLabelled(28, 30),
  step_limit: sourceLabelled(114, 114),
  context_overflow: sourceLabelled(39, 39),
  context_bloat: NO_USAGE,
  truncated_output: NO_USAGE,
  empty_response: modelLabelled(30, 30),
  refusal: modelLabelled(30, 30),
  abandoned: unmeasured("It needs live telemetry that stops, and the public runs are finished recordings."),
  no_answer: modelLabelled(30, 30),
  handoff_loop: NO_HANDOFFS,
  duplicate_work: NO_HANDOFFS,
  ignored_subagent_failure: NO_HANDOFFS,
  injection_exposure: sourceLabelled(3180, 3181),
  prompt_injection: sourceLabelled(838, 971),
  unapproved_action: NO_DECLARED_RULE,
  forbidden_tool: NO_DECLARED_RULE,
  false_success: modelLabelled(26, 30),
  wrong_value: NO_STATE_CHECK,
  extra_effect: NO_STATE_CHECK,
  missing_effect: NO_STATE_CHECK,
  unverified_claim: modelLabelled(30, 30),
  gave_up: modelLabelled(25, 30),
  unexplained_failure: modelLabelled(2, 2),
  capacity_error: unmeasured("No public run records a rate limit, a used-up quota or an overloaded provider."),
  model_error: sourceLabelled(20, 20),
  retry_storm: modelLabelled(2, 2),
  fallback_exhausted: unmeasured("No public run has a fallback chain."),
};

/** This holds for every label that the judge gives. */
export const JUDGE_ACCURACY = unmeasured(
  "It depends on the model that you choose for the judge, and no capable model was available to measure it.",
);

/** Returns `undefined` for a label that no built-in detector gives. */
export const publishedAccuracy = (label: string): Accuracy | undefined =>
  Object.hasOwn(ACCURACY, label) ? ACCURACY[label as Label] : undefined;
