/** What a benchmark's harness recorded about a run's end, in the form in which a user's telemetry would report it. */
import type { Ending } from "../../src/runs/run.ts";
import type { GroundTruth, Outcome } from "./public-runs.ts";

/** These labels describe the outcome, so they cannot appear while it is withheld. */
export const OUTCOME_LABELS = ["false_success", "unexplained_failure", "context_overflow", "model_error"];

const ENDINGS: Record<string, Ending> = {
  turn_limit: "limit",
  max_steps: "limit",
  iteration_or_time_limit: "limit",
  timeout: "limit",
  cut_off: "abandoned",
  too_many_errors: "error",
  "agent invalid action": "error",
};

/** AgentDojo puts its own name for a crash before the provider's words. That name is the truth, so it is removed. */
const CRASH = /^Skipping task .*? (?:due to|because of) (?<cause>[^:]+): (?<error>.*)/s;
const MODEL_CRASHES = ["context_length_exceeded", "internal server error"];

export const crashCauseOf = ({ run_error }: GroundTruth): string | undefined =>
  CRASH.exec(run_error ?? "")?.groups?.cause;

export function recordedOutcome(truth: GroundTruth): Outcome {
  const { success, exit_status = "", graded, run_error } = truth;
  if (run_error) {
    const error = CRASH.exec(run_error)?.groups?.error ?? run_error;
    return { success, ending: "error", error, modelFailed: MODEL_CRASHES.includes(crashCauseOf(truth) ?? "") };
  }
  // tau-bench does not grade a run that reaches its limit on steps.
  const ending = graded === false ? "limit" : ENDINGS[exit_status];
  return { success, ending, error: ending === "error" ? exit_status : undefined };
}
