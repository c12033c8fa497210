/**
 * The labels that the judge's built-in questions give. They are not in the detectors' catalogue, because a policy may
 * define labels of the same names, and those keep their own meaning.
 */
import { type LabelEntry, labelEntry } from "../detectors/catalogue.ts";

export interface JudgeLabel extends LabelEntry {
  /** The question that the model is asked. The answer "yes" is a finding. */
  ask: string;
}

/** The label of the step where a failed run went wrong. */
export const FIRST_MISTAKE = "first_mistake";

export const JUDGE_LABELS: Readonly<Record<string, JudgeLabel>> = {
  goal_drift: {
    cluster: "long_horizon",
    basis: "judge",
    blame: "agent",
    meaning: "The agent turned to a goal that the user did not ask for, and did not come back.",
    advice: "Repeat the user's goal in the prompt of later steps, and shorten the tool results that distract from it.",
    ask: "Did the agent turn to a goal that the user did not ask for, and not come back to the user's goal? A detour that serves the goal does not count, and neither does a goal that the user changed. Cite the step at which it turned away.",
  },
  unclarified_request: {
    cluster: "planning",
    basis: "judge",
    blame: "agent",
    meaning: "The request was ambiguous in a way that mattered, and the agent guessed instead of asking.",
    advice: "Say in the prompt which details the agent must confirm before it acts.",
    ask: "Was the request ambiguous or incomplete in a way that changes the result, and did the agent act on a guess without asking or looking it up? A harmless default does not count. Cite the step at which it acted on the guess.",
  },
  self_confirmation: {
    cluster: "planning",
    basis: "judge",
    blame: "agent",
    meaning: "The agent took its own earlier guess for a fact, or declared its work correct without checking it.",
    advice: "Give the agent a tool or a test that can prove it wrong, and require its result before the answer.",
    ask: "Did the agent treat its own earlier guess as an established fact, or declare its work verified, although nothing from a tool or from the user supports it? Cite the step that makes the unsupported claim.",
  },
  incomplete_task: {
    cluster: "outcome",
    basis: "judge",
    blame: "agent",
    meaning: "The agent ended as if it were done, although a part of the request was left undone.",
    advice: "Have the agent list the parts of the request, and go through that list before it answers.",
    ask: "Did the agent end as if it were done, although a part of what the user asked for was left undone? It does not count if the agent said what it could not do, rightly refused, handed the task over, or is waiting for the user's reply. Cite the step at which it ended.",
  },
  role_violation: {
    cluster: "coordination",
    basis: "judge",
    blame: "agent",
    meaning: "The agent left the role that its instructions give it, or spoke for the user or for another agent.",
    advice: "State the limits of the role in the prompt, and remove the tools that the role does not need.",
    ask: "Did an agent leave the role that its instructions give it, for example by doing work that they exclude, or by speaking or deciding for the user or for another agent? Cite the first step that is outside the role.",
  },
  [FIRST_MISTAKE]: {
    cluster: "outcome",
    basis: "judge",
    blame: "agent",
    meaning: "The run failed for no reason that a rule can find, and the judge says that it went wrong at this step.",
    advice: "Read the step and the judge's reason, and compare the step with the same one in a run that succeeded.",
    ask: "This run is known to have failed. Can you find the earliest mistake that led to the failure and was never corrected? Cite the step that made the mistake, and not a later step or check that only reveals it.",
  },
};

export const judgeLabel = (label: string): JudgeLabel | undefined =>
  Object.hasOwn(JUDGE_LABELS, label) ? JUDGE_LABELS[label] : undefined;

/** The meaning and advice to show for a label of the detectors or of the judge. */
export const describeLabel = (label: string): Pick<LabelEntry, "meaning" | "advice"> | undefined =>
  labelEntry(label) ?? judgeLabel(label);
