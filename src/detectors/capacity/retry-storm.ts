import type { ModelStep } from "../../runs/step.ts";
import type { Call } from "../context/call.ts";
import type { Detector } from "../detector.ts";
import { quoted } from "../text/matching.ts";

/** Clients add jitter, and clocks are not exact. */
const EARLY_SHARE = 0.7;
const CLOCK_MS = 2;

const endOf = (step: ModelStep): number => step.startedAt + (step.durationMs ?? 0);

export const retryStorm: Detector = function* ({ models, calls, rules }) {
  const { retry_attempts } = rules.thresholds;
  for (const attempts of attemptsOf(models)) {
    const [step] = attempts;
    const fault = step && faultOf(attempts, retry_attempts);
    if (!fault) continue;
    yield {
      label: "retry_storm",
      step,
      severity: "warning",
      message: `The call to ${quoted(step.model)} ${fault.what}`,
      evidence: { model: step.model, reason: fault.reason, attempts: attempts.length, error_class: step.error?.class },
    };
  }

  const failing = new Map<string, { first: Call; count: number }>();
  for (const call of calls) {
    if (call.failure?.kind !== "transient" || call.step.arguments === null) continue;
    const streak = failing.get(call.request) ?? { first: call, count: 0 };
    streak.count++;
    failing.set(call.request, streak);
  }
  for (const { first, count } of failing.values()) {
    if (count < retry_attempts) continue;
    yield {
      label: "retry_storm",
      step: first.step,
      severity: "warning",
      message: `${quoted(first.step.name)} was tried ${count} times while it was failing`,
      evidence: { tool: first.step.name, reason: "many", attempts: count },
    };
  }
};

/** Each failed call with the tries that followed it. Calls that overlap are parallel work, not retries. */
function attemptsOf(models: ModelStep[]): ModelStep[][] {
  const all: ModelStep[][] = [];
  const failing = new Map<string, ModelStep[]>();
  for (const step of models) {
    if (!step.error && failing.size === 0) continue;
    const key = `${step.agent}\0${step.provider}\0${step.requestModel}\0${step.inputBytes}`;
    const attempts = failing.get(key);
    const previous = attempts?.at(-1);
    if (attempts && previous && step.startedAt >= endOf(previous) - CLOCK_MS) {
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

function faultOf(attempts: ModelStep[], most: number): { reason: string; what: string } | null {
  for (const [index, retry] of attempts.entries()) {
    const previous = attempts[index - 1];
    if (!previous?.error) continue;
    const { retryable, retryAfterMs, class: errorClass } = previous.error;
    if (retryable === false && retry.error?.class === errorClass) {
      return { reason: "hopeless", what: `was retried after ${quoted(errorClass)}, which no retry can fix` };
    }
    const waited = Math.max(0, Math.round(retry.startedAt - endOf(previous)));
    if (retryAfterMs && waited + CLOCK_MS < retryAfterMs * EARLY_SHARE) {
      return { reason: "early", what: `was retried after ${waited} ms, though asked to wait ${retryAfterMs} ms` };
    }
  }
  const failures = attempts.filter(({ error }) => error).length;
  return failures >= most ? { reason: "many", what: `failed ${failures} times in a row` } : null;
}
