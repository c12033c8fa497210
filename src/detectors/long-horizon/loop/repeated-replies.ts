import type { Step } from "../../../runs/step.ts";
import type { DetectorContext } from "../../context/context.ts";
import type { RawFinding } from "../../detector.ts";
import { keyOf, quoted } from "../../text/matching.ts";

/** Agents that only talk can loop too: the same message in, the same reply out. */
export function* repeatedReplies(context: DetectorContext): Iterable<RawFinding> {
  const { loop_repeats } = context.rules.thresholds;
  if (context.models.length < loop_repeats) return;
  const exchanges = new Map<string, { step: Step; count: number; index: number }>();
  for (const [index, step] of context.models.entries()) {
    const heard = step.input?.length === 1 && index > 0 ? step.input[0] : undefined;
    if (!heard || !step.output?.text || step.output.toolCalls.length > 0) continue;
    const key = keyOf(`${step.agent}\0${heard.text}\0${step.output.text}`);
    const seen = exchanges.get(key) ?? { step, count: 0, index };
    // Where the history does not grow, equal calls are samples of one prompt.
    const grew = step.spanId === "" || step.inputBytes !== context.models[seen.index]?.inputBytes;
    if (seen.count === 0 || grew) seen.count++;
    seen.index = index;
    exchanges.set(key, seen);
  }
  for (const { step, count, index } of exchanges.values()) {
    if (count < loop_repeats) continue;
    yield {
      label: "loop",
      step,
      severity: index >= context.models.length - 2 || context.verdict === "fail" ? "error" : "warning",
      message: `${quoted(step.agent)} gave the same reply to the same message ${count} times`,
      evidence: { agent: step.agent, count },
    };
    return;
  }
}
