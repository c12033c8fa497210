import type { ModelStep } from "../../runs/step.ts";
import type { Detector } from "../detector.ts";
import { quoted } from "../text/quote.ts";

/** An empty reply still has a few stop tokens. More tokens mean that there was content which the sender left out. */
const STOP_TOKENS = 5;

function isEmpty({ error, operation, finishReason, output, usage }: ModelStep): boolean {
  if (error || operation !== "chat" || (finishReason !== "stop" && finishReason !== "")) return false;
  if (!output) return finishReason === "stop" && usage.output === 0 && (usage.input ?? 0) > 0;
  const hasContent = /\S/.test(output.text) || output.toolCalls.length > 0 || Boolean(output.refusal);
  return !hasContent && (usage.output ?? 0) - (usage.reasoning ?? 0) <= STOP_TOKENS;
}

export const emptyResponse: Detector = function* (context) {
  const toolRequesters = new Set(context.toolCalls.map(({ requester }) => requester));
  for (const step of context.modelCalls) {
    if (!isEmpty(step) || toolRequesters.has(step)) continue;
    yield {
      label: "empty_response",
      step,
      severity: context.severityOfReply(step),
      message: `The model ${quoted(step.model)} replied with no text and no tool call`,
      evidence: { model: step.model, finish_reason: step.rawFinishReason, output_tokens: step.usage.output },
    };
  }
};
