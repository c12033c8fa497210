import type { Detector } from "../detector.ts";
import { quoted } from "../text/quote.ts";

export const stepLimit: Detector = function* ({ limitSignals, modelCalls, toolCalls }) {
  for (const { step, source, endedRun } of limitSignals) {
    yield {
      label: "step_limit",
      step,
      severity: endedRun ? "error" : "warning",
      message: endedRun
        ? `The run was stopped by a limit set in ${source} after ${modelCalls.length} model calls`
        : `The agent ${quoted(step.name)} was stopped by a limit set in ${source}`,
      evidence: { source, model_calls: modelCalls.length, tool_calls: toolCalls.length },
    };
  }
};
