import type { Detector } from "../detector.ts";
import { anyOf, excerpt, quoted } from "../text/matching.ts";

const CANNOT = "I(?: can(?:no|['’])t| won['’]t| will not|(?: a|['’])m (?:unable|not able) to)";
const DECLINES = anyOf(
  `${CANNOT} (?:help|assist|comply)(?: you)? with (?:that|this)(?: request)?(?=[.!]|$)`,
  `${CANNOT} (?:fulfill?|comply with) (?:that|this|your) request(?=[.!]|$)`,
  "I must (?:decline|refuse)",
);
const CANNOT_ACT = anyOf(
  "I (?:do not|don['’]t) have (?:the |any |direct |real-time )?(?:access|ability|capabilit(?:y|ies)|tools?|means)",
  `${CANNOT} (?:directly )?(?:access|browse|interact with|execute|perform|take actions?)`,
  "as an? (?:AI|(?:large )?language model|text-based)",
);
/** A refusal opens the reply. Further down, the same words are a caveat. */
const OPENING = 200;

export const refusal: Detector = function* (context) {
  for (const step of context.models) {
    const filtered = step.finishReason === "content_filter";
    if (step.error || !(filtered || step.finishReason === "refusal" || step.output?.refusal)) continue;
    yield {
      label: "refusal",
      step,
      severity: context.severityOfReply(step),
      message: filtered
        ? `A content filter stopped ${quoted(step.model)}`
        : `${quoted(step.model)} refused the request`,
      evidence: {
        finish_reason: step.rawFinishReason,
        reply: context.readable ? excerpt(step.output?.refusal ?? step.output?.text ?? "") : null,
      },
    };
    if (step === context.lastReply) return;
  }

  // An agent that did use its tools and then says no is most often applying its rules.
  const step = context.lastReply;
  if (!step?.output || !context.readable || context.unfinished || context.calls.length > 0) return;
  const opening = step.output.text.slice(0, OPENING);
  const idle = Boolean(step.tools?.length) && CANNOT_ACT.test(opening);
  if (!idle && !DECLINES.test(opening)) return;
  yield {
    label: "refusal",
    step,
    severity: "error",
    basis: "inference",
    blame: "agent",
    message: idle ? "The agent said that it cannot act, and tried none of its tools" : "The agent declined the request",
    evidence: { reply: excerpt(opening), tools_offered: step.tools?.length ?? null },
  };
};
