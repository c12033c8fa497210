import { groupBy } from "./group-by.ts";
import { pair } from "./pairing.ts";
import type { ApprovalStep, ToolStep } from "./step.ts";
import { elapsed, type StepEntry, stepBase, stepEntry } from "./step-base.ts";
import { stoppedToolStep } from "./tool-steps.ts";
import { type Node, type NodeOf, ofKind } from "./tree.ts";

/**
 * Builds the approval steps, and a step for each tool call that only its approval reports. The record that starts a wait
 * and the record with the decision make one step.
 */
export function approvalSteps(nodes: Node[], tools: StepEntry<ToolStep>[]): StepEntry<ApprovalStep | ToolStep>[] {
  const waits = groupBy(ofKind(nodes, "approval"), ({ observation }) => observation.approvalId ?? observation.id);
  if (waits.size === 0 && !nodes.some(({ observation }) => observation.kind === "tool" && observation.approval))
    return [];
  const toolOf = new Map(tools.flatMap(({ ownNodes, step }) => ownNodes.map((node) => [node, step] as const)));

  const approvals = [...waits.values()].map((records) => {
    const first = records[0] as NodeOf<"approval">;
    const node = records.findLast(({ observation }) => observation.decision !== "pending") ?? first;
    const { tool, decision, decider, byPerson, end, start, log, callId = "" } = node.observation;
    const linkedTool = node.parent && toolOf.get(node.parent);
    const decidedAt = end ?? (log && node !== first ? start : undefined);
    const step: ApprovalStep = {
      ...stepBase(node),
      kind: "approval",
      name: tool || (linkedTool?.name ?? ""),
      startedAt: first.start,
      durationMs: decision === "pending" || decidedAt === undefined ? null : elapsed(first.start, decidedAt),
      decision,
      decider,
      byPerson,
      toolStepId: linkedTool?.id ?? "",
    };
    return { ...stepEntry(step, node), order: first.order, callId };
  });
  linkToTools(approvals, tools);
  // The result of a refused call only tells the model of the refusal.
  const refused = new Set(approvals.flatMap(({ step }) => (step.decision === "refused" ? step.toolStepId : [])));
  for (const { step, ownNodes } of tools) if (ownNodes.length === 0 && refused.has(step.id)) step.answered = false;
  const stoppedCalls = approvals.flatMap(({ step, node, callId }) => {
    const record = node as NodeOf<"approval">;
    const wasStopped = (step.decision === "refused" && callId !== "") || record.observation.arguments !== undefined;
    if (step.toolStepId !== "" || !wasStopped) return [];
    const call = stoppedToolStep(record);
    step.toolStepId = call.step.id;
    return call;
  });

  const reportedByTools = tools.flatMap(({ step: tool, node, ownNodes }) => {
    const decision = ownNodes
      .map(({ observation }) => observation.kind === "tool" && observation.approval)
      .find(Boolean);
    if (!decision) return [];
    const base = { ...stepBase(node), id: `${tool.id}.approval`, name: tool.name, durationMs: null, error: null };
    const step: ApprovalStep = { ...base, ...decision, kind: "approval", toolStepId: tool.id };
    return { step, node, ownNodes: [], order: node.order - 0.5 };
  });
  // Claude Code reports a decision both as a span and as a log event.
  const reportedBySpan = new Set(approvals.flatMap(({ step }) => (step.spanId && step.toolStepId) || []));
  return [
    ...approvals.filter(({ step }) => step.spanId !== "" || !reportedBySpan.has(step.toolStepId)),
    ...reportedByTools,
    ...stoppedCalls,
  ];
}

type Approval = StepEntry<ApprovalStep> & { callId: string };

/**
 * Links each approval that is outside its tool's span to a tool step. A matching call id decides first. Otherwise a
 * granted approval goes to the next execution of that tool, and any other goes to the latest request that was not run.
 */
function linkToTools(approvals: Approval[], tools: StepEntry<ToolStep>[]): void {
  const byCallId = groupBy(tools, ({ step }) => step.callId);
  for (const { step, callId } of approvals) {
    const candidates = callId === "" ? undefined : byCallId.get(callId);
    if (candidates?.length === 1) step.toolStepId ||= candidates[0]?.step.id ?? "";
  }
  const linkedIds = new Set(approvals.map(({ step }) => step.toolStepId));
  const unlinkedTools = tools.filter(({ step }) => !linkedIds.has(step.id));
  const unlinked = approvals.filter(({ step }) => step.toolStepId === "");
  const nameOf = ({ step }: StepEntry) => step.name;
  const byName = [{ earlierKey: nameOf, laterKey: nameOf, searchesOlderBatches: false }];

  const granted = unlinked.filter(({ step }) => step.decision === "approved");
  const executed = unlinkedTools.filter(({ ownNodes }) => ownNodes.length > 0);
  for (const [{ step }, tool] of pair<Approval, StepEntry<ToolStep>>(granted, executed, byName))
    step.toolStepId = tool.step.id;
  const requested = unlinkedTools.filter(({ ownNodes }) => ownNodes.length === 0);
  const rest = unlinked.filter(({ step }) => step.toolStepId === "");
  for (const [tool, { step }] of pair<StepEntry<ToolStep>, Approval>(requested, rest, byName))
    step.toolStepId = tool.step.id;
}
