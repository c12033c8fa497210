import { failureOf } from "./history.ts";
import type { Call } from "./model-call.ts";
import type { ToolStep } from "./step.ts";
import { type Placed, placed, stepBase } from "./step-base.ts";
import type { ToolUse } from "./tool-uses.ts";

type Request = NonNullable<ToolUse["request"]>;

/** `nextOf` gives the call that follows one in its conversation. */
export function toolStep({ request, execution, result }: ToolUse, nextOf: Map<Call, Call>): Placed<ToolStep> {
  const report = execution?.report;
  const told = result?.message;
  // What the model wrote and was told explains its behaviour better than what the function took and gave.
  const asked = request?.toolCall.arguments;
  const written =
    (asked === "{}" && report?.arguments?.startsWith("{") ? undefined : asked) ?? report?.arguments ?? null;
  const isReported = execution !== undefined && !(request && execution.report.inferred);
  const base = isReported ? stepBase(execution.node, report) : inferredBase(request as Request, nextOf);
  const step: ToolStep = {
    kind: "tool",
    id: base.id,
    parentId: "",
    spanId: base.spanId,
    agent: base.agent,
    startedAt: base.startedAt,
    durationMs: base.durationMs,
    name: request?.toolCall.name || report?.tool || "",
    callId: request?.toolCall.id || report?.callId || "",
    requestedBy: request?.call.node.observation.id ?? "",
    answered: execution !== undefined || result !== undefined,
    arguments: written,
    // With content off, a result still comes as an empty message.
    result: told?.text || (report?.result ?? (told && written !== null ? "" : null)),
    error: report?.error ?? (told?.failed && !report?.stopped ? failureOf(told.text) : null),
    effect: report?.effect ?? "",
    needsApproval: report?.needsApproval ?? false,
    invalidArguments: report?.invalidArguments ?? [],
    invalidResult: report?.invalidResult ?? [],
  };
  if (isReported) return placed(step, execution.node, execution.twins);
  const { node } = (request as Request).call;
  return { step, node, holds: [], order: node.order };
}

/** A step that only the messages show: it lies between the call that asked for it and the next. */
function inferredBase({ call, index }: Request, nextOf: Map<Call, Call>) {
  const { node } = call;
  const nextStart = nextOf.get(call)?.node.start ?? Infinity;
  return {
    id: `${node.observation.id}.${index}`,
    spanId: "",
    agent: node.agent,
    startedAt: Math.max(node.start, Math.min(call.report.end ?? node.start, nextStart)),
    durationMs: null,
  };
}
