import { useMemo } from "preact/hooks";
import { line } from "../components/text.tsx";
import type { Node } from "./step-tree.ts";

function exchangeOf(nodes: Node[]): { asked?: string | null; answered?: string | null } {
  const calls = nodes.map(({ step }) => step).filter(({ kind }) => kind === "model");
  const root = nodes[0]?.step.kind === "agent" ? nodes[0].step.content : undefined;
  const last = calls.at(-1);
  const reply = last?.content?.reply;
  // A sub-agent's last word, or one that asks for a tool, is no answer to the user.
  const isAnswer =
    reply?.role === "assistant" && reply.toolCalls.length === 0 && last?.step_agent === calls[0]?.step_agent;
  return {
    asked: calls[0]?.content?.messages?.findLast(({ role }) => role === "user")?.text ?? root?.input,
    answered: isAnswer ? reply.text : root?.output,
  };
}

/** The run as its user saw it. */
export function Exchange({ nodes }: { nodes: Node[] }) {
  const { asked, answered } = useMemo(() => exchangeOf(nodes), [nodes]);
  if (!asked) return null;
  return (
    <dl class="pairs exchange">
      <dt>Asked</dt>
      <dd>{line(asked)}</dd>
      <dt>Answered</dt>
      <dd class={answered ? "" : "faint"}>{answered ? line(answered) : "No answer was seen."}</dd>
    </dl>
  );
}
