import { quoted } from "../context/text.ts";
import type { Detector } from "../detector.ts";

export const constraintViolation: Detector = function* ({ checks }) {
  for (const step of checks) {
    if (!step.constraint || step.passed !== false) continue;
    yield {
      label: "constraint_violation",
      step,
      severity: "error",
      message: `The constraint ${quoted(step.name)} was broken`,
      evidence: { check: step.name },
    };
  }
};
