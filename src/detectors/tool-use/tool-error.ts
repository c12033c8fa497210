import type { Detector } from "../detector.ts";
import { excerpt, quoted } from "../text/matching.ts";
import { faultsInArguments } from "./invalid-arguments.ts";
import { isUnparsable } from "./invalid-format.ts";
import { isUnknown } from "./unknown-tool.ts";

/** The failed tool calls that have no more exact label. */
export const toolError: Detector = function* (context) {
  for (const call of context.calls) {
    const { step, failure } = call;
    if (!failure || failure.kind === "stopped" || step.invalidResult.length > 0) continue;
    if (isUnknown(call, context) || isUnparsable(call, context) || faultsInArguments(call, context)) continue;
    const rejected = failure.kind === "rejected";
    // "No such order" is often the right answer, so it sinks only a run that is known to have failed.
    const answered = rejected && context.ending === "normal" && context.verdict !== "fail";
    yield {
      label: "tool_error",
      step,
      severity: answered ? "warning" : context.severityOfCall(call),
      basis: failure.reported ? "fact" : "inference",
      blame: rejected ? "agent" : "tool",
      message: `${quoted(step.name)} failed${failure.text.trim() ? `: ${excerpt(failure.text)}` : ""}`,
      evidence: {
        tool: step.name,
        kind: failure.kind,
        error: excerpt(failure.text, 300),
        recovered: context.recovered(call),
      },
    };
  }
};
