import { groupBy } from "../runs/group-by.ts";
import type { Review } from "../runs/review.ts";
import type { Run } from "../runs/run.ts";
import { labelEntry } from "./catalogue.ts";
import type { RawFinding } from "./detector.ts";

/** Returns the review of each finding that has one. `reviews` are those of the run's traces, which may hold other runs. */
export function matchReviews(
  findings: RawFinding<string>[],
  run: Run,
  reviews: readonly Review[],
): Map<RawFinding<string>, Review> {
  const matched = new Map<RawFinding<string>, Review>();
  const newestFirst = reviews.toSorted((a, b) => b.at - a.at);
  for (const [label, same] of groupBy(findings, (finding) => finding.label)) {
    const candidates = newestFirst.filter((review) => review.label === label);
    const isOnOneStep = new Set(same.map(({ step }) => step.id)).size === 1;
    for (const finding of same) {
      const review =
        candidates.find(({ stepId }) => stepId === finding.step.id) ??
        candidates.find((each) => isOnOneStep && hasMoved(each, finding, run));
      if (review) matched.set(finding, review);
    }
  }
  return matched;
}

/**
 * A late span can move a finding to another step, as when a loop turns out to have begun one call earlier. It is taken
 * for the same finding if the new step has the same name, or if the label is about the run as a whole.
 */
function hasMoved({ runId, stepId, onlyStepName }: Review, { label, step }: RawFinding<string>, run: Run): boolean {
  if (onlyStepName === undefined || (runId !== run.id && !run.steps.some(({ id }) => id === stepId))) return false;
  return onlyStepName === step.name || labelEntry(label)?.symptom === true;
}
