/** An agent's span can hold its task and its answer. The conversation shows them unless its steps say the same. */
import { unescapeJson } from "../../src/search/json-escapes.ts";
import { ancestorsOf, type StepNode } from "./step-tree.ts";

export interface AgentTexts {
  /** By the agent's own step. */
  tasks: Map<StepNode, string>;
  /** By the last step below the agent, innermost agent first. */
  answers: Map<StepNode, { agent: string; text: string }[]>;
}

/** A framework often reports its whole state as JSON, with the message inside it. A prompt can also quote the task. */
const overlaps = (own: string, message = ""): boolean =>
  message !== "" && (own.includes(message) || message.includes(own));

/** An answer that the application added to is shown again, because the user saw it in that form. */
const repeatsReply = (answer: string, reply: string): boolean =>
  /^\s*[[{"]/.test(answer) ? answer.includes(reply) : answer.trim() === reply.trim();

/** `nodes` are in depth-first order. */
export function agentTextsOf(nodes: StepNode[]): AgentTexts {
  const agents = new Map<StepNode, { task?: string; answer?: string; last: StepNode }>();
  for (const node of nodes) {
    const { kind, content } = node.step;
    if (kind === "agent") {
      const [task, answer] = [content?.input, content?.output].map((text) => (text ? unescapeJson(text) : undefined));
      agents.set(node, { task, answer, last: node });
    }
    for (const above of ancestorsOf(node)) {
      const agent = agents.get(above);
      if (!agent) continue;
      const { task, answer } = agent;
      if (kind !== "check") agent.last = node;
      if (task && content?.messages?.some(({ role, text }) => role === "user" && overlaps(task, text))) agent.task = "";
      if (answer && content?.reply?.text && repeatsReply(answer, content.reply.text)) agent.answer = "";
    }
  }

  const texts: AgentTexts = { tasks: new Map(), answers: new Map() };
  for (const [node, { task, answer, last }] of agents) {
    if (task) texts.tasks.set(node, task);
    if (answer) texts.answers.set(last, [{ agent: node.step.name, text: answer }, ...(texts.answers.get(last) ?? [])]);
  }
  return texts;
}
