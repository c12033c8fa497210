import type { DetectorContext } from "../context/context.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { isObject } from "../text/json.ts";
import { excerpt, quoted } from "../text/quote.ts";
import { schemaViolations, type Violation } from "./json-schema.ts";

/**
 * Returns null if the arguments are not at fault. Returns an empty list if the tool says that they are invalid but the
 * schema does not show which field is.
 */
export function argumentViolations(call: ToolCallInfo, context: DetectorContext): Violation[] | null {
  const { step, failure, definition } = call;
  if (step.invalidArguments.length > 0) {
    return step.invalidArguments.slice(0, 20).map((path) => ({ path, problem: "breaks the schema" }));
  }
  // Arguments that the runtime coerced and accepted are not a failure.
  if (call.succeeded || failure?.ofCommand || (!failure && context.unfinished)) return null;
  if (failure && !["invalid_arguments", "rejected", "broken"].includes(failure.kind)) return null;
  const checkable = context.hasText && isObject(call.arguments);
  const found = checkable ? schemaViolations(call.arguments, definition?.parameters, step.arguments?.length ?? 0) : [];
  if (failure?.kind === "invalid_arguments") return found;
  // If the tool ran and gave another error, it had accepted its arguments, unless that error names the field.
  const isExplained = failure && failure.text !== step.error?.type && !failure.text.endsWith("details are redacted.");
  const reason = isExplained ? failure.text.split(/\W+/) : null;
  const blamed = found.filter(({ path }) => !reason || reason.includes(path.split(".")[0] ?? ""));
  return blamed.length > 0 ? blamed : null;
}

export const invalidArguments: Detector = function* (context) {
  for (const call of context.toolCalls) {
    const violations = argumentViolations(call, context);
    if (!violations) continue;
    const { step, failure } = call;
    const [first] = violations;
    const what = first ? `${quoted(first.path || "the input")} ${first.problem}` : excerpt(failure?.text ?? "");
    yield {
      label: "invalid_arguments",
      step,
      severity: call.succeeded ? "warning" : context.severityOfCall(call),
      message: `The tool ${quoted(step.name)} was called with invalid arguments: ${what}`,
      evidence: { tool: step.name, fields: violations, error: failure && excerpt(failure.text, 300) },
    };
  }
};
