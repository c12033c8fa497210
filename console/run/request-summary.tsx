import { useMemo } from "preact/hooks";
import { shortText } from "../components/text.tsx";
import type { StepNode } from "./step-tree.ts";

function summaryOf(nodes: StepNode[]): { request?: string | null; answer?: string | null } {
  const calls = nodes.map(({ step }) => step).filter(({ kind }) => kind === "model");
  const first = nodes.find(({ span }) => !span)?.step;
  const root = first?.kind === "agent" ? first.content : undefined;
  const last = calls.at(-1);
  const reply = last?.content?.reply;
  // A sub-agent's reply, or a reply that calls a tool, is not an answer to the user.
  const isAnswer =
    reply?.role === "assistant" && reply.toolCalls.length === 0 && last?.step_agent === calls[0]?.step_agent;
  return {
    request: calls[0]?.content?.messages?.findLast(({ role }) => role === "user")?.text ?? root?.input,
    answer: isAnswer ? reply.text : root?.output,
  };
}

/** The user's request and the agent's final answer. */
export function RequestSummary({ nodes }: { nodes: StepNode[] }) {
  const { request, answer } = useMemo(() => summaryOf(nodes), [nodes]);
  if (!request) return null;
  return (
    <dl class="pairs request-summary">
      <dt>Request</dt>
      <dd>{shortText(request)}</dd>
      <dt>Answer</dt>
      <dd class={answer ? "" : "faint"}>{answer ? shortText(answer) : "No final answer was recorded."}</dd>
    </dl>
  );
}
