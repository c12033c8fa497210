import { plural } from "../document/numbers.ts";
import { byTask, type Trial } from "../trials/trials.ts";
import type { Limits } from "./limits.ts";

export type Status = "pass" | "fail" | "insufficient";

export interface Check {
  name: string;
  status: Status;
  /** The value that was measured for the release. */
  value: number | null;
  limit?: number;
  /**
   * For a comparison: the baseline's value, the p-value of the difference, and the significance level at which it
   * fails.
   */
  baseline?: number | null;
  p_value?: number;
  alpha?: number;
  message: string;
}

const MIN_TRIALS = 10;

/** Says why there are too few trials or tasks, or returns `""` if there are enough. */
export function insufficientData(
  trials: Trial[],
  { min_trials = MIN_TRIALS, min_tasks = 1 }: Limits,
  noun = "trial",
): string {
  const tasks = byTask(trials).size;
  if (trials.length < min_trials) return `${plural(trials.length, noun)}, and at least ${min_trials} are needed`;
  return tasks < min_tasks ? `${plural(tasks, "task")}, and at least ${min_tasks} are needed` : "";
}
