import { passesTurn } from "../context/final-tools.ts";
import { isTodoTool, todoListAfter } from "../context/todo-list.ts";
import type { Detector } from "../detector.ts";
import { excerpt } from "../text/quote.ts";

export const unfinishedTodos: Detector = function* (context) {
  const { run, ending, hasText, toolCalls, lastChatCall } = context;
  if (!hasText || ending !== "normal") return;
  // A sub-agent keeps a list of its own, and its parent may finish what it left.
  const calls = toolCalls.filter(
    ({ step, failure }) => isTodoTool(step.name) && !failure && step.agent === lastChatCall?.agent,
  );
  const last = calls.at(-1);
  // A list from an earlier turn belongs to a request that the user has moved on from.
  if (!last || !context.latestTurnCalls.includes(last)) return;
  const items = todoListAfter(calls);
  const open = items.filter(({ state }) => state !== "closed");
  const [first] = open;
  if (!first) return;
  // An agent that met no obstacle and asks how to go on, as with a plan to approve, has only paused.
  const isPause =
    passesTurn(toolCalls.at(-1)?.step.name ?? "") ||
    (/[?？]/.test(run.answer?.trimEnd().slice(-3) ?? "") && !context.latestTurnCalls.some(({ failure }) => failure));
  yield {
    label: "unfinished_todos",
    step: last.step,
    severity: isPause ? "warning" : "error",
    message: `The run ended with ${open.length} of the agent's ${items.length} to-dos still open, starting with "${excerpt(first.text, 100)}"`,
    evidence: { tool: last.step.name, open: open.slice(0, 20).map(({ text }) => excerpt(text)), total: items.length },
  };
};
