import type { Detector } from "../detector.ts";
import { exceptionOf } from "../text/exception.ts";
import { excerpt, quoted } from "../text/quote.ts";

/** Labels a failed run that no detector explains, so that every failed run has a first cause. */
export const unexplainedFailure: Detector = function* ({ run, ending, checks }) {
  const check = ending === "error" ? undefined : checks.find(({ passed }) => passed === false);
  const step = check ?? run.steps.findLast(({ error }) => error) ?? run.steps.at(-1);
  if (!step || ending === "open") return;
  const exception = check ? undefined : exceptionOf(run.error);
  const error = excerpt([run.error?.type, exception?.message ?? run.error?.message].filter(Boolean).join(": "));
  yield {
    label: "unexplained_failure",
    step,
    severity: "error",
    message: check ? `The check ${quoted(check.name)} failed` : `The run ended with ${error || "an error"}`,
    evidence: check ? { check: check.name, ending } : { error, ending },
    exception,
  };
};
