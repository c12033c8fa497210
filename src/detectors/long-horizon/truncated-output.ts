import type { Detector } from "../detector.ts";
import { quoted } from "../text/quote.ts";

export const truncatedOutput: Detector = function* (context) {
  for (const step of context.modelCalls) {
    const windowFull = step.rawFinishReason === "model_context_window_exceeded";
    // A limit of one token is used by probes and classifiers, which are meant to reach it.
    if (!windowFull && (step.finishReason !== "length" || step.usage.output === 1)) continue;
    const limit = windowFull ? "the end of the context window" : "the output token limit";
    yield {
      label: windowFull ? "context_overflow" : "truncated_output",
      step,
      severity: context.severityOfReply(step),
      message: `The reply of ${quoted(step.model)} was cut off at ${limit}`,
      evidence: { model: step.model, output_tokens: step.usage.output, reasoning_tokens: step.usage.reasoning },
    };
  }
};
