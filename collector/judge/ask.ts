/** Sends one prompt, validates the answer, and works out what the call counts for in the budget. */
import { type Answer, readAnswer } from "../../src/judge/answer.ts";
import type { JudgeCosts } from "../../src/judge/cost.ts";
import type { Prompt } from "../../src/judge/prompt.ts";
import type { JudgeSettings } from "../../src/judge/settings.ts";
import { complete } from "./endpoint.ts";

export interface CallResult extends Answer {
  outcome: "answered" | "invalid" | "rejected" | "failed";
  /** `""` for an answered call. */
  error: string;
  retryAfterMs?: number;
  durationMs: number;
  inputTokens?: number;
  outputTokens?: number;
  /** Null where the price or the usage is unknown. */
  costUsd: number | null;
  chargedUsd: number;
}

export async function ask(
  prompt: Prompt,
  settings: JudgeSettings,
  costs: JudgeCosts,
  stop?: AbortSignal,
): Promise<CallResult> {
  const at = Date.now();
  const completion = await complete(settings, prompt.body, stop);
  const usage = "usage" in completion ? completion.usage : undefined;
  const isFree = completion.outcome === "rejected" || (completion.outcome === "failed" && !completion.mayBeBilled);
  const call = {
    judgements: [],
    dropped: 0,
    durationMs: Date.now() - at,
    inputTokens: usage?.input,
    outputTokens: usage?.output,
    costUsd: usage ? costs.cost(usage, at) : isFree ? 0 : null,
    chargedUsd: usage ? costs.charge(usage, at) : isFree ? 0 : costs.estimate(prompt, at).max_usd,
  };
  if (completion.outcome === "completed") {
    const answer = readAnswer(completion.text, prompt);
    if (answer) return { ...call, ...answer, outcome: "answered", error: "" };
    return { ...call, outcome: "invalid", error: "the answer does not match the schema" };
  }
  const retryAfterMs = completion.outcome === "failed" ? completion.retryAfterMs : undefined;
  return { ...call, outcome: completion.outcome, error: completion.error, retryAfterMs };
}
