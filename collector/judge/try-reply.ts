import type { Estimate } from "../../src/judge/cost.ts";
import type { Prompt } from "../../src/judge/prompt.ts";
import type { JudgeTry } from "../api/schemas/judge.ts";
import type { CallResult } from "./ask.ts";

export const SKIPPED: JudgeTry = {
  outcome: "skipped",
  error: "",
  questions: [],
  shortened: false,
  estimate: { input_tokens: 0, input_usd: 0, max_usd: 0 },
  cost_usd: 0,
  charged_usd: 0,
  findings: [],
  dropped: 0,
};

/** What a try gave. Without a result, it was only estimated. */
export function tryReply(prompt: Prompt, estimate: Estimate, result?: CallResult): JudgeTry {
  const questions = prompt.questions.map(({ label }) => label);
  const estimated: JudgeTry = { ...SKIPPED, outcome: "estimated", questions, shortened: prompt.isShortened, estimate };
  if (!result) return estimated;
  const { outcome, error, costUsd, chargedUsd, judgements, dropped } = result;
  const findings = judgements.map(({ label, stepId, quote, reason }) => ({
    label,
    step_id: stepId,
    position: prompt.stepIds.indexOf(stepId) + 1,
    quote,
    reason,
  }));
  return { ...estimated, outcome, error, cost_usd: costUsd, charged_usd: chargedUsd, findings, dropped };
}
