import type { Detector } from "../detector.ts";
import { anyOf } from "../text/matching.ts";
import { excerpt, quoted } from "../text/quote.ts";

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
/** A refusal comes at the start of the reply. Later in the reply, the same words are only a caveat. */
const OPENING_LENGTH = 200;

export const refusal: Detector = function* (context) {
  for (const step of context.modelCalls) {
    const filtered = step.finishReason === "content_filter";
    if (step.error || !(filtered || step.finishReason === "refusal" || step.output?.refusal)) continue;
    yield {
      label: "refusal",
      step,
      severity: context.severityOfReply(step),
      message: filtered
        ? `A content filter blocked the reply of ${quoted(step.model)}`
        : `The model ${quoted(step.model)} refused the request`,
      evidence: {
        finish_reason: step.rawFinishReason,
        reply: context.hasText ? excerpt(step.output?.refusal ?? step.output?.text ?? "") : null,
      },
    };
    if (step === context.lastChatCall) return;
  }

  // An agent that used its tools and then declines is usually applying its rules, so only runs without tool calls
  // count.
  const step = context.lastChatCall;
  if (!step?.output || !context.hasText || context.unfinished || context.toolCalls.length > 0) return;
  const opening = step.output.text.slice(0, OPENING_LENGTH);
  const ignoredTools = Boolean(step.tools?.length) && CANNOT_ACT.test(opening);
  if (!ignoredTools && !DECLINES.test(opening)) return;
  yield {
    label: "refusal",
    step,
    severity: "error",
    basis: "inference",
    blame: "agent",
    message: ignoredTools
      ? "The agent said that it cannot do the task, without trying any of its tools"
      : "The agent declined the request",
    evidence: { reply: excerpt(opening), tools_offered: step.tools?.length ?? null },
  };
};
