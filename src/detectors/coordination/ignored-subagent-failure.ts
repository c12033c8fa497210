import type { Detector } from "../detector.ts";
import { MENTIONS_FAILURE } from "../text/mentions-failure.ts";
import { excerpt, quoted } from "../text/quote.ts";

export const ignoredSubagentFailure: Detector = function* (context) {
  const { run, agents, limitSignals } = context;
  if (context.ending !== "normal" || agents.length < 2) return;
  const stopped = new Set(limitSignals.map(({ step }) => step));
  const failed = new Set(agents.filter((agent) => agent.error || agent.limitReached || stopped.has(agent)));
  if (failed.size === 0) return;
  const answer = context.hasText ? run.answer : null;
  if (answer && MENTIONS_FAILURE.test(answer)) return;

  // A failure does not count if the same agent, or another agent with the same task, succeeded later.
  const succeededLater = new Set<string>();
  for (const step of agents.toReversed()) {
    const keys = [`name ${step.name}`, ...(step.input ? [`task ${step.input.slice(0, 2000)}`] : [])];
    if (!failed.has(step)) for (const key of keys) succeededLater.add(key);
    if (!failed.has(step) || keys.some((key) => succeededLater.has(key))) continue;
    const [parent] = context.enclosingAgents(step);
    if (!parent || failed.has(parent) || /Abort|Cancel|Interrupt/.test(step.error?.type ?? "")) continue;
    yield {
      label: "ignored_subagent_failure",
      step,
      // If the answer's text was not captured, the answer may have mentioned the failure.
      severity: answer ? "error" : "warning",
      message: `The sub-agent ${quoted(step.name)} failed, and its parent ${quoted(parent.name)} finished without its result`,
      evidence: { agent: step.name, parent: parent.name, error: excerpt(step.error?.message ?? "stopped by a limit") },
    };
  }
};
