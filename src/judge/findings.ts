/** Turns a run's stored judgements into findings. `evaluateRun` adds them after the detectors have had their say. */
import { labelEntry } from "../detectors/catalogue.ts";
import type { DetectorContext } from "../detectors/context/context.ts";
import type { RawFinding } from "../detectors/detector.ts";
import { excerpt, quoted } from "../detectors/text/quote.ts";
import type { Finding } from "../runs/finding.ts";
import { FIRST_MISTAKE, judgeLabel } from "./labels.ts";

const MESSAGE_LENGTH = 400;

/** A late span can remove the cited step, and a corrected check can undo the failure. The finding then goes too. */
export function judgeFindings({ run }: DetectorContext, failed: boolean): RawFinding<string>[] {
  return (run.judgements ?? []).flatMap(({ label, severity, stepId, quote, reason, question, model }) => {
    const step = run.steps.find(({ id }) => id === stepId);
    if (!step || labelEntry(label) || (label === FIRST_MISTAKE && !failed)) return [];
    return {
      label,
      step,
      severity,
      basis: "judge",
      cluster: judgeLabel(label)?.cluster,
      message: excerpt(reason, MESSAGE_LENGTH) || `The judge answered yes to the question ${quoted(label)}`,
      evidence: { quote, ...(question && { question }), judge_model: model },
    };
  });
}

/**
 * The judge's error that explains the run, if no rule does. The error that a run ended with is a fact and groups its
 * problem, so it stays the cause. At the step of the first mistake, any other label says more than that one.
 */
export function judgedCause(errors: Finding[]): Finding | undefined {
  const judged = errors.filter(({ basis }) => basis === "judge");
  if (errors.some(({ label, evidence }) => label === "unexplained_failure" && evidence.error)) return undefined;
  const mistake = judged.find(({ label }) => label === FIRST_MISTAKE);
  if (!mistake) return judged[0];
  return judged.find((other) => other !== mistake && other.stepId === mistake.stepId) ?? mistake;
}
