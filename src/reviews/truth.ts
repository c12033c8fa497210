import { groupBy } from "../runs/group-by.ts";

/** What is known about a run, and not inferred. What is unknown is left out. */
export interface Truth {
  success?: boolean;
  /** Whether the run has the fault that each label names. */
  labels: Record<string, boolean>;
}

export interface ReviewedRun {
  failed: boolean;
  verdict: string;
  /** The labels of the findings that still stand. */
  labels: string[];
  reviews: { label: string; correct: boolean }[];
}

/** One right finding shows that a run has a fault. To show that it has not, all findings of the label must be wrong. */
export function truthOf({ failed, verdict, labels, reviews }: ReviewedRun): Truth {
  const known = [...groupBy(reviews, ({ label }) => label)].flatMap(([label, own]) => {
    const isPresent = own.some(({ correct }) => correct);
    return isPresent || !labels.includes(label) ? [[label, isPresent] as const] : [];
  });
  return { ...((failed || verdict === "pass") && { success: !failed }), labels: Object.fromEntries(known) };
}
