import { isHostedCallId, type ToolDefinition } from "../../runs/message.ts";
import type { DetectorContext } from "../context/context.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { isObject } from "../text/json.ts";
import { anyOf } from "../text/matching.ts";
import { excerpt, quoted } from "../text/quote.ts";

/** A provider offers its tool under one name and calls it by another, as with `computer_use_preview` and `computer_call`. */
const stemOf = (name: string): string => name.replace(/(?:_use)?(?:_preview)?(?:_call|_20[\d_]{6,8})?$/, "");

const isProviderTool = (name: string, offered: ToolDefinition[]): boolean =>
  offered.some((tool) => tool.open || (tool.parameters === undefined && stemOf(tool.name) === stemOf(name)));

/** `functions.GetOrder`, `mcp__shop__get_order` and `get-order` are spellings of one name. */
const spellingOf = (name: string): string =>
  (
    name
      .slice(-200)
      .split(/[./:]|__/)
      .at(-1) ?? ""
  )
    .toLowerCase()
    .replace(/[_ -]/g, "");

/** A result this long is more than a dispatcher's "null" or "not implemented". */
const MIN_RESULT_LENGTH = 60;
const DENIES_TOOL = anyOf("tools?|functions?|unknown|unsupported|not (?:found|available|supported|implemented)");
const namesThatRan = new WeakMap<DetectorContext, Set<string>>();

/** Runtimes accept aliases and a tool's earlier names, so a call that got a real result was not of an unknown tool. */
function hasRun({ step, requester, failure }: ToolCallInfo, { hasText }: DetectorContext): boolean {
  if (failure || step.result === null) return failure?.ofCommand === true;
  if (step.spanId !== "") return true;
  if (hasText && step.result.length >= MIN_RESULT_LENGTH && !DENIES_TOOL.test(step.result.slice(0, 100))) return true;
  const spelling = spellingOf(step.name);
  return requester?.tools?.some(({ name }) => spellingOf(name) === spelling) ?? false;
}

function ranInRun(name: string, context: DetectorContext): boolean {
  const names =
    namesThatRan.get(context) ??
    new Set(context.toolCalls.filter((call) => !call.definition && hasRun(call, context)).map(({ step }) => step.name));
  namesThatRan.set(context, names);
  return names.has(name);
}

/** The tool that a proxy was asked to call, if the proxy's error names it. */
function proxiedName({ arguments: given, failure }: ToolCallInfo): string | undefined {
  const name = isObject(given) ? (given.tool_name ?? given.toolName ?? given.tool ?? given.name) : undefined;
  return typeof name === "string" && name !== "" && failure?.text.includes(name) ? name : undefined;
}

export function isUnknownTool(
  { step, requester, definition, failure }: ToolCallInfo,
  context: DetectorContext,
): boolean {
  if (failure?.kind === "unknown_tool") return true;
  if (definition || !step.name || !requester?.tools?.length) return false;
  if (isProviderTool(step.name, requester.tools) || isHostedCallId(step.callId)) return false;
  // Tool definitions can be incomplete. They often omit handoffs, a provider's own tools and tools loaded on demand.
  const understood = failure !== null && failure.kind !== "broken" && failure.kind !== "rejected";
  const handoff = !failure && step.name.startsWith("transfer_to_");
  return !understood && !handoff && !context.run.flaws.includes("dropped_attributes") && !ranInRun(step.name, context);
}

export const unknownTool: Detector = function* (context) {
  for (const call of context.toolCalls) {
    if (!isUnknownTool(call, context)) continue;
    const { step, requester, definition, failure } = call;
    const proxied = definition && !failure?.text.includes(step.name) ? proxiedName(call) : undefined;
    const why =
      failure?.kind === "unknown_tool"
        ? "the runtime reports that it does not exist"
        : "it is not among the tools that the model was given";
    yield {
      label: "unknown_tool",
      step,
      severity: context.severityOfCall(call),
      // If the model was given the tool's definition, the fault lies with whatever should provide the tool.
      blame: definition && !proxied ? "tool" : "agent",
      message: `The model called the tool ${quoted(proxied ?? step.name)}, but ${why}`,
      evidence: {
        tool: step.name,
        offered: requester?.tools?.slice(0, 50).map(({ name }) => name) ?? null,
        error: failure && excerpt(failure.text),
      },
    };
  }
};
