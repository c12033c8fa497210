import type { Detector } from "../detector.ts";
import { quoted } from "../text/matching.ts";

export const stepLimit: Detector = function* ({ limits, models, calls }) {
  for (const { step, source, endedRun } of limits) {
    yield {
      label: "step_limit",
      step,
      severity: endedRun ? "error" : "warning",
      message: endedRun
        ? `The run was stopped by a limit in ${source} after ${models.length} model calls`
        : `${quoted(step.name)} was stopped by a limit in ${source}`,
      evidence: { source, model_calls: models.length, tool_calls: calls.length },
    };
  }
};
