import pLimit from "p-limit";
import { useState } from "preact/hooks";
import type { ReviewResult } from "../../collector/api/schemas/reviews.ts";
import { create, remove } from "../api.ts";

/** Within a run, this names a finding. */
export interface FindingId {
  step_id: string;
  label: string;
}

export const isSameFinding = (a: FindingId, b: FindingId | undefined): boolean =>
  a.step_id === b?.step_id && a.label === b.label;

/** Null removes the review. */
export type Mark = { correct: boolean; comment?: string } | null;

/** Keys can be pressed faster than reviews are stored, and the last one must win. */
const inOrder = pLimit(1);

/** `save` resolves with whether the change was stored. `problem` says why it was not, or why it had no effect. */
export function useSaveReview() {
  const [pending, setPending] = useState(0);
  const [problem, setProblem] = useState<string>();
  const save = async (runId: string, { step_id, label }: FindingId, mark: Mark): Promise<boolean> => {
    const finding = { run_id: runId, step_id, label };
    setPending((count) => count + 1);
    try {
      const { warnings } = await inOrder(() =>
        mark
          ? create<ReviewResult>("reviews", { ...finding, ...mark })
          : remove<ReviewResult>(`reviews?${new URLSearchParams(finding)}`),
      );
      setProblem(warnings && `The review has no effect: ${warnings.join("; ")}.`);
      return true;
    } catch (error) {
      setProblem(`The review could not be saved: ${(error as Error).message}`);
      return false;
    } finally {
      setPending((count) => count - 1);
    }
  };
  return { save, problem, isSaving: pending > 0 };
}
