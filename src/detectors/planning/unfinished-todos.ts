import { isTodoTool, todoListAfter } from "../context/todo-list.ts";
import type { Detector } from "../detector.ts";
import { excerpt } from "../text/quote.ts";

export const unfinishedTodos: Detector = function* ({ ending, hasText, toolCalls, lastChatCall }) {
  if (!hasText || ending !== "normal") return;
  // A sub-agent keeps a list of its own, and its parent may finish what it left.
  const calls = toolCalls.filter(
    ({ step, failure }) => isTodoTool(step.name) && !failure && step.agent === lastChatCall?.agent,
  );
  const last = calls.at(-1);
  // A list from an earlier turn belongs to a request that the user has moved on from.
  if (!last || last.turn !== toolCalls.at(-1)?.turn) return;
  const items = todoListAfter(calls);
  const open = items.filter(({ state }) => state !== "closed");
  const [first] = open;
  if (!first) return;
  yield {
    label: "unfinished_todos",
    step: last.step,
    severity: "error",
    message: `The run ended with ${open.length} of the agent's ${items.length} to-dos still open, starting with "${excerpt(first.text, 100)}"`,
    evidence: { tool: last.step.name, open: open.slice(0, 20).map(({ text }) => excerpt(text)), total: items.length },
  };
};
