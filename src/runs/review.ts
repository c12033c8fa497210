/** A person's word on whether a finding is right. It covers every finding with its label on its step. */
export interface Review {
  /** The trace and the run that had the step when it was reviewed. A late span can change both. */
  traceId: string;
  runId: string;
  stepId: string;
  label: string;
  /** The step's name, if no other step of the run had the label. Only then can the review follow a finding that moves. */
  onlyStepName?: string;
  correct: boolean;
  comment: string;
  by: string;
  /** Epoch milliseconds. */
  at: number;
}

/** The key under which a review is stored. It has no run id, because a step keeps its id when its run gets another. */
export const reviewKey = ({ traceId, stepId, label }: Pick<Review, "traceId" | "stepId" | "label">): string =>
  `${traceId} ${stepId} ${label}`;
