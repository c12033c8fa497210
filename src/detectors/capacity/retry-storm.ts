import type { ModelStep } from "../../runs/step.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { quoted } from "../text/quote.ts";

/** A retry may come this much sooner than asked, because clients add jitter and clocks are not exact. */
const MIN_WAIT_SHARE = 0.7;
const CLOCK_TOLERANCE_MS = 2;

const endOf = (step: ModelStep): number => step.startedAt + (step.durationMs ?? 0);

export const retryStorm: Detector = function* ({ modelCalls, toolCalls, rules }) {
  const { retry_attempts } = rules.thresholds;
  for (const attempts of groupAttempts(modelCalls)) {
    const [step] = attempts;
    const problem = step && retryProblem(attempts, retry_attempts);
    if (!problem) continue;
    yield {
      label: "retry_storm",
      step,
      severity: "warning",
      message: `The call to the model ${quoted(step.model)} ${problem.what}`,
      evidence: {
        model: step.model,
        reason: problem.reason,
        attempts: attempts.length,
        error_class: step.error?.class,
      },
    };
  }

  const failing = new Map<string, { first: ToolCallInfo; count: number }>();
  for (const call of toolCalls) {
    if (call.failure?.kind !== "transient" || call.step.arguments === null) continue;
    const streak = failing.get(call.signature) ?? { first: call, count: 0 };
    streak.count++;
    failing.set(call.signature, streak);
  }
  for (const { first, count } of failing.values()) {
    if (count < retry_attempts) continue;
    yield {
      label: "retry_storm",
      step: first.step,
      severity: "warning",
      message: `The tool ${quoted(first.step.name)} failed ${count} times with a temporary error for the same arguments`,
      evidence: { tool: first.step.name, reason: "many", attempts: count },
    };
  }
};

/** Groups each failed call with its retries. Calls that overlap in time are parallel work, not retries. */
function groupAttempts(modelCalls: ModelStep[]): ModelStep[][] {
  const all: ModelStep[][] = [];
  const failing = new Map<string, ModelStep[]>();
  for (const step of modelCalls) {
    if (!step.error && failing.size === 0) continue;
    const key = `${step.agent}\0${step.provider}\0${step.requestModel}\0${step.inputBytes}`;
    const attempts = failing.get(key);
    const previous = attempts?.at(-1);
    if (attempts && previous && step.startedAt >= endOf(previous) - CLOCK_TOLERANCE_MS) {
      attempts.push(step);
      if (!step.error) failing.delete(key);
    } else if (step.error) {
      const started = [step];
      all.push(started);
      failing.set(key, started);
    }
  }
  return all;
}

function retryProblem(attempts: ModelStep[], maxAttempts: number): { reason: string; what: string } | null {
  for (const [index, retry] of attempts.entries()) {
    const previous = attempts[index - 1];
    if (!previous?.error) continue;
    const { retryable, retryAfterMs, class: errorClass } = previous.error;
    if (retryable === false && retry.error?.class === errorClass) {
      return {
        reason: "hopeless",
        what: `was retried after the error ${quoted(errorClass)}, which a retry cannot fix`,
      };
    }
    const waited = Math.max(0, Math.round(retry.startedAt - endOf(previous)));
    if (retryAfterMs && waited + CLOCK_TOLERANCE_MS < retryAfterMs * MIN_WAIT_SHARE) {
      return {
        reason: "early",
        what: `was retried after ${waited} ms, although the server asked for a wait of ${retryAfterMs} ms`,
      };
    }
  }
  const failures = attempts.filter(({ error }) => error).length;
  return failures >= maxAttempts ? { reason: "many", what: `failed ${failures} times in a row` } : null;
}
