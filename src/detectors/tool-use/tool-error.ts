import type { Detector } from "../detector.ts";
import { exceptionOf } from "../text/exception.ts";
import { excerpt, quoted } from "../text/quote.ts";
import { argumentViolations } from "./invalid-arguments.ts";
import { hasUnparsableArguments } from "./invalid-format.ts";
import { isUnknownTool } from "./unknown-tool.ts";

/** Labels the failed tool calls that no more specific label covers. */
export const toolError: Detector = function* (context) {
  for (const call of context.toolCalls) {
    const { step, failure } = call;
    if (!failure || failure.kind === "stopped" || step.invalidResult.length > 0) continue;
    if (isUnknownTool(call, context) || hasUnparsableArguments(call, context) || argumentViolations(call, context))
      continue;
    const rejected = failure.kind === "rejected";
    // "No such order" is often the right answer, so it is only a warning if the run ended normally and no check failed.
    const wasValidAnswer = rejected && context.ending === "normal" && context.verdict !== "fail";
    yield {
      label: "tool_error",
      step,
      severity: wasValidAnswer ? "warning" : context.severityOfCall(call),
      basis: failure.reported ? "fact" : "inference",
      blame: rejected || failure.ofCommand ? "agent" : "tool",
      message: `The ${failure.ofCommand ? "command given to" : "tool"} ${quoted(step.name)} failed${failure.text.trim() ? `: ${excerpt(failure.text)}` : ""}`,
      evidence: {
        tool: step.name,
        kind: failure.kind,
        error: excerpt(failure.text, 300),
        recovered: context.recovered(call),
      },
      exception: exceptionOf(step.error),
    };
  }
};
