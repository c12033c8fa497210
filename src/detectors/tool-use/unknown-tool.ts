import type { Call } from "../context/call.ts";
import type { DetectorContext } from "../context/context.ts";
import type { Detector } from "../detector.ts";
import { excerpt, quoted } from "../text/matching.ts";

export function isUnknown({ step, requester, definition, failure }: Call, { run }: DetectorContext): boolean {
  if (failure?.kind === "unknown_tool") return true;
  if (definition || !step.name || !requester?.tools?.length) return false;
  // Offers can be incomplete: handoffs, a provider's own tools and those loaded on demand are often left out.
  const ran = !failure && step.spanId !== "" && step.result !== null;
  const understood = failure !== null && failure.kind !== "broken" && failure.kind !== "rejected";
  const handoff = !failure && step.name.startsWith("transfer_to_");
  return !ran && !understood && !handoff && !run.flaws.includes("dropped_attributes");
}

export const unknownTool: Detector = function* (context) {
  for (const call of context.calls) {
    if (!isUnknown(call, context)) continue;
    const { step, requester, definition, failure } = call;
    const why = failure?.kind === "unknown_tool" ? "the runtime does not know" : "was not offered";
    yield {
      label: "unknown_tool",
      step,
      severity: context.severityOfCall(call),
      // The model was told of the tool, so the fault is with whoever should provide it.
      blame: definition ? "tool" : "agent",
      message: `The model called ${quoted(step.name)}, which ${why}`,
      evidence: {
        tool: step.name,
        offered: requester?.tools?.slice(0, 50).map(({ name }) => name) ?? null,
        error: failure && excerpt(failure.text),
      },
    };
  }
};
