import type { Call } from "../../context/call.ts";
import type { DetectorContext } from "../../context/context.ts";
import type { RawFinding } from "../../detector.ts";
import { excerpt, quoted } from "../../text/matching.ts";

const errorOf = ({ failure }: Call): string => (failure?.reported && failure.kind !== "transient" ? failure.text : "");

/** Changing the arguments is no progress while the tool keeps giving the very same error. */
export function* repeatedFailure({ calls, rules, verdict }: DetectorContext): Iterable<RawFinding> {
  let count = 0;
  let first: Call | undefined;
  for (const [index, call] of calls.entries()) {
    const error = errorOf(call);
    if (!error) continue;
    first ??= call;
    const next = calls[index + 1];
    // Calls that were made together could not learn from one another.
    if (call === first || calls[index - 1]?.requester !== call.requester) count++;
    if (next && errorOf(next) === error && next.step.name === call.step.name && next.turn === call.turn) continue;
    if (count > rules.thresholds.loop_repeats) {
      yield {
        label: "loop",
        step: first.step,
        severity: next && verdict !== "fail" ? "warning" : "error",
        message: `${quoted(first.step.name)} failed ${count} times in a row with the same error`,
        evidence: { tools: [first.step.name], count, result: excerpt(error) },
      };
    }
    [first, count] = [undefined, 0];
  }
}
