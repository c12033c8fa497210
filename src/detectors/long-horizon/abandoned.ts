import type { Detector } from "../detector.ts";
import { quoted } from "../text/quote.ts";

export const abandoned: Detector = function* ({ run, ending, toolCalls }) {
  const step = run.steps.findLast(({ kind }) => kind !== "check");
  if (ending !== "abandoned" || !step) return;
  const last = toolCalls.at(-1)?.step;
  const unanswered = last && !last.answered ? last.name : null;
  yield {
    label: "abandoned",
    step,
    severity: "error",
    message: unanswered
      ? `The run stopped sending telemetry while it waited for the tool ${quoted(unanswered)}`
      : `The run stopped sending telemetry after the step ${quoted(step.name)}, without a final answer`,
    evidence: { last_step: step.name, unanswered_tool: unanswered },
  };
};
