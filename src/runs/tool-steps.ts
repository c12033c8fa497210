import { parseJson } from "../otlp/attributes.ts";
import { dependencyOf } from "./dependencies.ts";
import type { ModelCall } from "./model-call.ts";
import type { ToolStep } from "./step.ts";
import { type StepEntry, stepBase, stepEntry } from "./step-base.ts";
import type { ToolUse } from "./tool-uses.ts";
import { errorFromResult } from "./transcript-steps.ts";
import type { NodeOf } from "./tree.ts";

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
    answered: (execution !== undefined && report?.stopped !== "waiting") || result !== undefined,
    arguments: args,
    // When content capture is off, a result still arrives as an empty message.
    result: resultMessage?.text || (unquoted(report?.result) ?? (resultMessage && args !== null ? "" : null)),
    resultBytes: report?.resultBytes,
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

/** Some spans hold every result as JSON, while the model gets a string as it is. */
function unquoted(result: string | undefined): string | undefined {
  const value = result?.startsWith('"') ? parseJson(result) : undefined;
  return typeof value === "string" ? value : result;
}

/** The tool call that an approval stopped, where nothing else shows that the model made it. */
export function stoppedToolStep(node: NodeOf<"approval">): StepEntry<ToolStep> {
  const { id, tool, callId = "", arguments: args = null } = node.observation;
  const step: ToolStep = {
    ...stepBase(node),
    kind: "tool",
    id: `${id}.call`,
    spanId: "",
    durationMs: null,
    name: tool,
    error: null,
    callId,
    requestedBy: "",
    answered: false,
    arguments: args,
    result: null,
    effect: "",
    needsApproval: false,
    invalidArguments: [],
    invalidResult: [],
  };
  return { step, node, ownNodes: [], order: node.order - 0.5 };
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
