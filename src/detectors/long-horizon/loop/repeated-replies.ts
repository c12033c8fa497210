import type { ModelStep, Step } from "../../../runs/step.ts";
import type { DetectorContext } from "../../context/context.ts";
import type { RawFinding } from "../../detector.ts";
import { mapKey } from "../../text/matching.ts";
import { quoted } from "../../text/quote.ts";

/** Equal replies have one length. Most runs have no such replies, and then their texts need not be compared. */
function repeatsLength(modelCalls: ModelStep[], times: number): boolean {
  const counts = new Map<number, number>();
  return modelCalls.some(({ output }) => {
    if (!output?.text) return false;
    const count = (counts.get(output.text.length) ?? 0) + 1;
    counts.set(output.text.length, count);
    return count >= times;
  });
}

/** Finds a loop without tool calls, in which an agent keeps giving the same reply to the same message. */
export function* repeatedReplies(context: DetectorContext): Iterable<RawFinding> {
  const { loop_repeats } = context.rules.thresholds;
  if (!repeatsLength(context.modelCalls, loop_repeats)) return;
  const exchanges = new Map<string, { step: Step; count: number; index: number }>();
  for (const [index, step] of context.modelCalls.entries()) {
    const received = step.input?.length === 1 && index > 0 ? step.input[0] : undefined;
    if (!received || !step.output?.text || step.output.toolCalls.length > 0) continue;
    const key = mapKey(`${step.agent}\0${received.text}\0${step.output.text}`);
    const seen = exchanges.get(key) ?? { step, count: 0, index };
    // If the history does not grow, equal calls are several samples of one prompt and not a loop.
    const grew = step.spanId === "" || step.inputBytes !== context.modelCalls[seen.index]?.inputBytes;
    if (seen.count === 0 || grew) seen.count++;
    seen.index = index;
    exchanges.set(key, seen);
  }
  for (const { step, count, index } of exchanges.values()) {
    if (count < loop_repeats) continue;
    yield {
      label: "loop",
      step,
      severity: index >= context.modelCalls.length - 2 || context.verdict === "fail" ? "error" : "warning",
      message: `The agent ${quoted(step.agent)} gave the same reply to the same message ${count} times`,
      evidence: { agent: step.agent, count },
    };
    return;
  }
}
