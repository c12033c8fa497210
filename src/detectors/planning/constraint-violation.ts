import type { Detector } from "../detector.ts";
import { quoted } from "../text/quote.ts";

export const constraintViolation: Detector = function* ({ checks }) {
  for (const step of checks) {
    if (!step.constraint || step.passed !== false) continue;
    yield {
      label: "constraint_violation",
      step,
      severity: "error",
      message: `The run violated the constraint ${quoted(step.name)}`,
      evidence: { check: step.name },
    };
  }
};
