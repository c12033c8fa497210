import { groupBy } from "./group-by.ts";
import { pair } from "./pairing.ts";
import type { ApprovalStep, ToolStep } from "./step.ts";
import { elapsed, type Placed, placed, stepBase } from "./step-base.ts";
import { type Node, type NodeOf, ofKind } from "./tree.ts";

/** The record that opens a wait and the one that ends it are one step. */
export function approvalSteps(nodes: Node[], tools: Placed<ToolStep>[]): Placed<ApprovalStep>[] {
  const waits = groupBy(ofKind(nodes, "approval"), ({ observation }) => observation.approvalId ?? observation.id);
  if (waits.size === 0 && !nodes.some(({ observation }) => observation.kind === "tool" && observation.approval))
    return [];
  const toolOf = new Map(tools.flatMap(({ holds, step }) => holds.map((node) => [node, step] as const)));

  const approvals = [...waits.values()].map((records) => {
    const first = records[0] as NodeOf<"approval">;
    const node = records.findLast(({ observation }) => observation.decision !== "pending") ?? first;
    const { tool, decision, decider, byPerson, end, start, log, callId = "" } = node.observation;
    const gated = node.parent && toolOf.get(node.parent);
    const decidedAt = end ?? (log && node !== first ? start : undefined);
    const step: ApprovalStep = {
      ...stepBase(node),
      kind: "approval",
      name: tool || (gated?.name ?? ""),
      startedAt: first.start,
      durationMs: decision === "pending" || decidedAt === undefined ? null : elapsed(first.start, decidedAt),
      decision,
      decider,
      byPerson,
      toolStepId: gated?.id ?? "",
    };
    return { ...placed(step, node), order: first.order, callId };
  });
  gate(approvals, tools);

  const reported = tools.flatMap(({ step: tool, node, holds }) => {
    const decision = holds.map(({ observation }) => observation.kind === "tool" && observation.approval).find(Boolean);
    if (!decision) return [];
    const base = { ...stepBase(node), id: `${tool.id}.approval`, name: tool.name, durationMs: null, error: null };
    const step: ApprovalStep = { ...base, ...decision, kind: "approval", toolStepId: tool.id };
    return { step, node, holds: [], order: node.order - 0.5 };
  });
  // Claude Code reports a decision both as a span and as a log event.
  const bySpan = new Set(approvals.flatMap(({ step }) => (step.spanId && step.toolStepId) || []));
  return [...approvals.filter(({ step }) => step.spanId !== "" || !bySpan.has(step.toolStepId)), ...reported];
}

type Approval = Placed<ApprovalStep> & { callId: string };

/** An approval outside its tool's span gates the call with its id, else the next use of that tool, else the last. */
function gate(approvals: Approval[], tools: Placed<ToolStep>[]): void {
  const byCallId = groupBy(tools, ({ step }) => step.callId);
  for (const { step, callId } of approvals) {
    const named = callId === "" ? undefined : byCallId.get(callId);
    if (named?.length === 1) step.toolStepId ||= named[0]?.step.id ?? "";
  }
  const gated = new Set(approvals.map(({ step }) => step.toolStepId));
  const free = tools.filter(({ step }) => !gated.has(step.id));
  const loose = approvals.filter(({ step }) => step.toolStepId === "");
  const nameOf = ({ step }: Placed) => step.name;
  const byName = [{ offerKey: nameOf, takerKey: nameOf, reachesBack: false }];

  const granted = loose.filter(({ step }) => step.decision === "approved");
  const executed = free.filter(({ holds }) => holds.length > 0);
  for (const [{ step }, tool] of pair<Approval, Placed<ToolStep>>(granted, executed, byName))
    step.toolStepId = tool.step.id;
  const requested = free.filter(({ holds }) => holds.length === 0);
  const rest = loose.filter(({ step }) => step.toolStepId === "");
  for (const [tool, { step }] of pair<Placed<ToolStep>, Approval>(requested, rest, byName))
    step.toolStepId = tool.step.id;
}
