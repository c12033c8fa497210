/** Annotations are checks, scores and feedback. They describe a run, and often arrive from outside it hours later. */
import type { Observation } from "./observation.ts";
import type { Feedback, Run } from "./run.ts";
import type { CheckStep, ModelStep } from "./step.ts";
import { type StepEntry, stepBase, stepEntry } from "./step-base.ts";
import { type Node, type NodeOf, ofKind } from "./tree.ts";

export const isAnnotation = ({ kind }: Observation): boolean => kind === "check" || kind === "feedback";

/** The latest check of a name replaces earlier ones. Scores of one name on different steps are different checks. */
export function checkSteps(nodes: Node[], models: StepEntry<ModelStep>[]): StepEntry<CheckStep>[] {
  const checks = ofKind(nodes, "check");
  if (checks.length === 0) return [];
  const byResponse = new Map(models.map(({ step }) => [step.responseId, step.id]));
  const latest = new Map<string, StepEntry<CheckStep>>();
  const timeOf = ({ observation, start }: NodeOf<"check">) => observation.end ?? start;

  for (const node of checks.sort((a, b) => timeOf(a) - timeOf(b))) {
    const { check, passed, constraint, differences, score, responseId, parent } = node.observation;
    const parentId = (responseId && byResponse.get(responseId)) ?? "";
    const step: CheckStep = {
      ...stepBase(node),
      kind: "check",
      parentId,
      name: check,
      passed: passed ?? null,
      constraint: constraint ?? false,
      differences: differences ?? [],
      score: score ?? null,
    };
    const scoredStepId = score ? parentId || (node.parent ? parent : "") : "";
    latest.set(`${scoredStepId}\n${check}`, stepEntry(step, node));
  }
  return [...latest.values()];
}

export function feedbackOf(nodes: Node[]): Feedback {
  const total: Feedback = { rating: null, overridden: null, reviewMs: null, fixMs: null, switchMs: null };
  for (const { observation } of ofKind(nodes, "feedback")) {
    const { feedback } = observation;
    total.rating = feedback.rating ?? total.rating;
    total.overridden = feedback.overridden ?? total.overridden;
    for (const key of ["reviewMs", "fixMs", "switchMs"] as const) {
      if (feedback[key] !== undefined) total[key] = (total[key] ?? 0) + feedback[key];
    }
  }
  return total;
}

/** The latest judgement with a label replaces earlier ones. */
export function judgementsOf(nodes: Node[]): Run["judgements"] {
  const all = ofKind(nodes, "feedback").flatMap(({ observation }) => observation.judgement ?? []);
  return all.length > 0 ? [...new Map(all.map((one) => [one.label, one])).values()] : undefined;
}

export const commentsOf = (nodes: Node[]): Run["comments"] =>
  ofKind(nodes, "feedback").flatMap(({ observation: { comment }, start }) =>
    comment ? { at: start, text: comment } : [],
  );
