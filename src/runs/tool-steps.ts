import { dependencyOf } from "./dependencies.ts";
import type { ModelCall } from "./model-call.ts";
import type { ToolStep } from "./step.ts";
import { type StepEntry, stepBase, stepEntry } from "./step-base.ts";
import type { ToolUse } from "./tool-uses.ts";
import { errorFromResult } from "./transcript-steps.ts";

type Request = NonNullable<ToolUse["request"]>;

/** `nextOf` gives the call that follows one in its conversation. */
export function toolStep(
  { request, execution, result }: ToolUse,
  nextOf: Map<ModelCall, ModelCall>,
): StepEntry<ToolStep> {
  const report = execution?.report;
  const resultMessage = result?.message;
  // The arguments and result in the messages win over those on the span, because they are what the model wrote and saw.
  const requestedArguments = request?.toolCall.arguments;
  const args =
    (requestedArguments === "{}" && report?.arguments?.startsWith("{") ? undefined : requestedArguments) ??
    report?.arguments ??
    null;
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
    arguments: args,
    // When content capture is off, a result still arrives as an empty message.
    result: resultMessage?.text || (report?.result ?? (resultMessage && args !== null ? "" : null)),
    error: report?.error ?? (resultMessage?.failed && !report?.stopped ? errorFromResult(resultMessage.text) : null),
    effect: report?.effect ?? "",
    needsApproval: report?.needsApproval ?? false,
    invalidArguments: report?.invalidArguments ?? [],
    invalidResult: report?.invalidResult ?? [],
    dependency: execution && dependencyOf(execution),
  };
  if (isReported) return stepEntry(step, execution.node, execution.duplicates);
  const { node } = (request as Request).call;
  return { step, node, ownNodes: [], order: node.order };
}

/** A tool step that has no span is placed between the call that requested it and the next call. */
function inferredBase({ call, index }: Request, nextOf: Map<ModelCall, ModelCall>) {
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
