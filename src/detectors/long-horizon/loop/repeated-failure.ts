import type { DetectorContext } from "../../context/context.ts";
import type { ToolCallInfo } from "../../context/tool-calls.ts";
import type { RawFinding } from "../../detector.ts";
import { excerpt, quoted } from "../../text/quote.ts";

const errorOf = ({ failure }: ToolCallInfo): string =>
  failure?.reported && failure.kind !== "transient" ? failure.text : "";

/** Finds a tool that keeps returning the same error. That is a loop even if the arguments change. */
export function* repeatedFailure({ toolCalls, rules, verdict }: DetectorContext): Iterable<RawFinding> {
  let count = 0;
  let first: ToolCallInfo | undefined;
  for (const [index, call] of toolCalls.entries()) {
    const error = errorOf(call);
    if (!error) continue;
    first ??= call;
    const next = toolCalls[index + 1];
    // Parallel calls count once, because the model requested them before it saw any of their errors.
    if (call === first || toolCalls[index - 1]?.requester !== call.requester) count++;
    if (next && errorOf(next) === error && next.step.name === call.step.name && next.turn === call.turn) continue;
    if (count > rules.thresholds.loop_repeats) {
      yield {
        label: "loop",
        step: first.step,
        severity: next && verdict !== "fail" ? "warning" : "error",
        message: `The tool ${quoted(first.step.name)} failed ${count} times in a row with the same error`,
        evidence: { tools: [first.step.name], count, result: excerpt(error) },
      };
    }
    [first, count] = [undefined, 0];
  }
}
