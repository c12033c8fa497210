import type { Call } from "../context/call.ts";
import type { DetectorContext } from "../context/context.ts";
import type { Detector } from "../detector.ts";
import { isObject } from "../text/json.ts";
import { excerpt, quoted } from "../text/matching.ts";
import { type Violation, violations } from "./json-schema.ts";

/** Null if the arguments are not at fault. Empty if the tool says that they are, and the schema does not say where. */
export function faultsInArguments(call: Call, context: DetectorContext): Violation[] | null {
  const { step, failure, definition } = call;
  if (step.invalidArguments.length > 0) {
    return step.invalidArguments.slice(0, 20).map((path) => ({ path, problem: "breaks the schema" }));
  }
  // What the runtime coerced and accepted is no failure.
  if (call.succeeded || (!failure && context.unfinished)) return null;
  if (failure && !["invalid_arguments", "rejected", "broken"].includes(failure.kind)) return null;
  const checkable = context.readable && isObject(call.arguments);
  const found = checkable ? violations(call.arguments, definition?.parameters, step.arguments?.length ?? 0) : [];
  if (failure?.kind === "invalid_arguments") return found;
  // A tool that ran and gave another reason had accepted its arguments, unless the reason names the field.
  const reason = failure && failure.text !== step.error?.type ? failure.text.split(/\W+/) : null;
  const blamed = found.filter(({ path }) => !reason || reason.includes(path.split(".")[0] ?? ""));
  return blamed.length > 0 ? blamed : null;
}

export const invalidArguments: Detector = function* (context) {
  for (const call of context.calls) {
    const faults = faultsInArguments(call, context);
    if (!faults) continue;
    const { step, failure } = call;
    const [first] = faults;
    const what = first ? `${quoted(first.path || "the input")} ${first.problem}` : excerpt(failure?.text ?? "");
    yield {
      label: "invalid_arguments",
      step,
      severity: call.succeeded ? "warning" : context.severityOfCall(call),
      message: `${quoted(step.name)} got invalid arguments: ${what}`,
      evidence: { tool: step.name, fields: faults, error: failure && excerpt(failure.text, 300) },
    };
  }
};
