import { isHostedCallId, type ToolDefinition } from "../../runs/message.ts";
import type { DetectorContext } from "../context/context.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { excerpt, quoted } from "../text/quote.ts";

/** A provider offers its tool under one name and calls it by another, as with `computer_use_preview` and `computer_call`. */
const stemOf = (name: string): string => name.replace(/(?:_use)?(?:_preview)?(?:_call|_20[\d_]{6,8})?$/, "");

const isProviderTool = (name: string, offered: ToolDefinition[]): boolean =>
  offered.some((tool) => tool.open || (tool.parameters === undefined && stemOf(tool.name) === stemOf(name)));

export function isUnknownTool(
  { step, requester, definition, failure }: ToolCallInfo,
  { run }: DetectorContext,
): boolean {
  if (failure?.kind === "unknown_tool") return true;
  if (definition || !step.name || !requester?.tools?.length) return false;
  if (isProviderTool(step.name, requester.tools) || isHostedCallId(step.callId)) return false;
  // Tool definitions can be incomplete. They often omit handoffs, a provider's own tools and tools loaded on demand.
  const ran = !failure && step.spanId !== "" && step.result !== null;
  const understood = failure !== null && failure.kind !== "broken" && failure.kind !== "rejected";
  const handoff = !failure && step.name.startsWith("transfer_to_");
  return !ran && !understood && !handoff && !run.flaws.includes("dropped_attributes");
}

export const unknownTool: Detector = function* (context) {
  for (const call of context.toolCalls) {
    if (!isUnknownTool(call, context)) continue;
    const { step, requester, definition, failure } = call;
    const why =
      failure?.kind === "unknown_tool"
        ? "the runtime reports that it does not exist"
        : "it is not among the tools that the model was given";
    yield {
      label: "unknown_tool",
      step,
      severity: context.severityOfCall(call),
      // If the model was given the tool's definition, the fault lies with whatever should provide the tool.
      blame: definition ? "tool" : "agent",
      message: `The model called the tool ${quoted(step.name)}, but ${why}`,
      evidence: {
        tool: step.name,
        offered: requester?.tools?.slice(0, 50).map(({ name }) => name) ?? null,
        error: failure && excerpt(failure.text),
      },
    };
  }
};
