import type { ModelStep } from "../../runs/step.ts";
import type { Detector, RawFinding } from "../detector.ts";
import { quoted } from "../text/quote.ts";

/** If the input grows by more than this, its token count must grow too, unless the server truncated it. */
const MIN_GROWTH_BYTES = 2000;
/**
 * An input counts as truncated below this share of its earlier size. Dropping old reasoning or a cached prefix removes
 * less.
 */
const SHRUNK_SHARE = 0.6;

export const contextBloat: Detector = function* ({ modelCalls, toolCalls, rules }) {
  const full = modelCalls.find(
    ({ usage, contextWindow }) => contextWindow && (usage.input ?? 0) >= contextWindow * rules.thresholds.context_share,
  );
  if (full?.usage.input && full.contextWindow) {
    const share = Math.round((100 * full.usage.input) / full.contextWindow);
    // A share above 100% means that the real window is larger than the one on record.
    if (share <= 100) {
      yield {
        label: "context_bloat",
        step: full,
        severity: "warning",
        basis: "fact",
        message: `The input fills ${share}% of the context window of ${quoted(full.model)}`,
        evidence: { input_tokens: full.usage.input, context_window: full.contextWindow },
      };
    }
  }

  // Two model calls surely share a history only if the second contains the result of a tool that the first requested.
  const requesters = new Map(toolCalls.map(({ step, requester }) => [step.callId, requester]));
  for (const step of modelCalls) {
    const result = step.input?.findLast((message) => message.role === "tool");
    const before = result?.callId ? requesters.get(result.callId) : undefined;
    const truncation =
      before && before.startedAt < step.startedAt && before.agent === step.agent && truncationBetween(before, step);
    if (!truncation) continue;
    yield truncation;
    return;
  }
};

function truncationBetween(before: ModelStep, step: ModelStep): RawFinding | null {
  const [tokensBefore, tokensAfter] = [before.usage.input, step.usage.input];
  if (!tokensBefore || !tokensAfter || !before.inputBytes || !step.inputBytes) return null;
  if (before.model !== step.model || before.tools !== step.tools) return null;
  const byServer =
    step.inputBytes > before.inputBytes + MIN_GROWTH_BYTES && tokensAfter <= tokensBefore && tokensAfter >= 2000;
  const byAgent = step.inputBytes < before.inputBytes * SHRUNK_SHARE && tokensAfter < tokensBefore * SHRUNK_SHARE;
  if (!byServer && !byAgent) return null;
  return {
    label: "context_bloat",
    step,
    severity: "warning",
    blame: byServer ? "provider" : "agent",
    message: byServer
      ? `The server truncated the history: the input grew, but ${quoted(step.model)} read only ${tokensAfter} tokens, against ${tokensBefore} in the call before`
      : `The history shrank from ${tokensBefore} to ${tokensAfter} tokens in the middle of a task`,
    evidence: { input_tokens: [tokensBefore, tokensAfter], input_bytes: [before.inputBytes, step.inputBytes] },
  };
}
