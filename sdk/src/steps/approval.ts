import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ActiveRun } from "../context/active-run.ts";
import { ApprovalRefusedError } from "../errors.ts";
import { flushQueue } from "../export/exporter.ts";
import { interceptor } from "../interceptor.ts";
import type { ToolUse } from "../replay/protocol.ts";
import { type Parent, randomId, Span } from "../tracing/span.ts";

/** Only `true`, or `approved: true`, lets the tool run. */
export type Decision = boolean | { approved: boolean; decider?: string };

export interface Approval {
  id: string;
  tool?: string;
  callId?: string;
}

export function describeApproval(span: Span, { id, tool, callId }: Partial<Approval>, decision: string): void {
  span.set(RUNLIGHT.kind, "approval");
  span.set(RUNLIGHT.approvalId, id);
  span.set(RUNLIGHT.approvalDecision, decision);
  span.set(GEN_AI.toolName, tool);
  span.set(GEN_AI.toolCallId, callId);
}

/** Waits for a person's decision, and throws unless it is yes. */
export async function awaitApproval(use: ToolUse, ask: () => unknown, parent: Parent | undefined, run?: ActiveRun) {
  const id = randomId(8);
  const newSpan = (decision: string) => {
    const span = new Span(`approve ${use.name}`, parent);
    span.setAll(run?.stepAttributes);
    describeApproval(span, { id, tool: use.name, callId: use.callId }, decision);
    return span;
  };

  // A span is exported only when it ends, and the wait may take hours, so a separate span marks its start.
  newSpan("pending").end();
  void flushQueue();

  const span = newSpan("refused");
  const resume = run?.pause();
  try {
    const decision = (await interceptor.decision(use, ask)) as Decision | undefined;
    const { approved, decider } =
      typeof decision === "object" && decision ? decision : { approved: decision, decider: undefined };
    span.set(RUNLIGHT.approvalDecider, decider);
    if (approved !== true) throw new ApprovalRefusedError(use.name, decider);
    span.set(RUNLIGHT.approvalDecision, "approved");
  } finally {
    resume?.();
    span.end();
  }
}
