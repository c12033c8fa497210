import type { ModelStep } from "../../runs/step.ts";
import type { Detector, RawFinding } from "../detector.ts";
import { quoted } from "../text/matching.ts";

/** Growth of the input that cannot leave the token count where it was. */
const CLEAR_GROWTH_BYTES = 2000;
/** Dropping old reasoning or a cached prefix can shrink an input a little. */
const CLEAR_SHRINKAGE = 0.6;

export const contextBloat: Detector = function* ({ models, calls, rules }) {
  const full = models.find(
    ({ usage, contextWindow }) => contextWindow && (usage.input ?? 0) >= contextWindow * rules.thresholds.context_share,
  );
  if (full?.usage.input && full.contextWindow) {
    const share = Math.round((100 * full.usage.input) / full.contextWindow);
    // Beyond the window, the provider evidently allows more than the list says.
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

  // Only a call that carries another's tool result is sure to continue the same history.
  const requesters = new Map(calls.map(({ step, requester }) => [step.callId, requester]));
  for (const step of models) {
    const result = step.input?.findLast((message) => message.role === "tool");
    const before = result?.callId ? requesters.get(result.callId) : undefined;
    const cut = before && before.startedAt < step.startedAt && before.agent === step.agent && cutBetween(before, step);
    if (!cut) continue;
    yield cut;
    return;
  }
};

function cutBetween(before: ModelStep, step: ModelStep): RawFinding | null {
  const [had, has] = [before.usage.input, step.usage.input];
  if (!had || !has || !before.inputBytes || !step.inputBytes) return null;
  if (before.model !== step.model || before.tools !== step.tools) return null;
  const byServer = step.inputBytes > before.inputBytes + CLEAR_GROWTH_BYTES && has <= had && has >= 2000;
  const byAgent = step.inputBytes < before.inputBytes * CLEAR_SHRINKAGE && has < had * CLEAR_SHRINKAGE;
  if (!byServer && !byAgent) return null;
  return {
    label: "context_bloat",
    step,
    severity: "warning",
    blame: byServer ? "provider" : "agent",
    message: byServer
      ? `The input grew, but ${quoted(step.model)} read only ${has} tokens after ${had}: the server cut the history`
      : `The history shrank from ${had} to ${has} tokens in the middle of a task`,
    evidence: { input_tokens: [had, has], input_bytes: [before.inputBytes, step.inputBytes] },
  };
}
