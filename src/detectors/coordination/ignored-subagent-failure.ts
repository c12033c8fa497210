import type { Detector } from "../detector.ts";
import { excerpt, quoted } from "../text/matching.ts";
import { ADMITS_TROUBLE } from "../text/mentions-failure.ts";

export const ignoredSubagentFailure: Detector = function* (context) {
  const { run, agents, limits } = context;
  if (context.ending !== "normal" || agents.length < 2) return;
  const stopped = new Set(limits.map(({ step }) => step));
  const failed = new Set(agents.filter((agent) => agent.error || agent.limitReached || stopped.has(agent)));
  if (failed.size === 0) return;
  const answer = context.readable ? run.answer : null;
  if (answer && ADMITS_TROUBLE.test(answer)) return;

  // The work was made good if the same agent, or another with the same task, succeeded later.
  const madeGood = new Set<string>();
  for (const step of agents.toReversed()) {
    const marks = [`name ${step.name}`, ...(step.input ? [`task ${step.input.slice(0, 2000)}`] : [])];
    if (!failed.has(step)) for (const mark of marks) madeGood.add(mark);
    if (!failed.has(step) || marks.some((mark) => madeGood.has(mark))) continue;
    const [parent] = context.agentsAbove(step);
    if (!parent || failed.has(parent) || /Abort|Cancel|Interrupt/.test(step.error?.type ?? "")) continue;
    yield {
      label: "ignored_subagent_failure",
      step,
      // Without the answer's text, it may well have owned up.
      severity: answer ? "error" : "warning",
      message: `${quoted(step.name)} failed, and ${quoted(parent.name)} finished without it`,
      evidence: { agent: step.name, parent: parent.name, error: excerpt(step.error?.message ?? "stopped by a limit") },
    };
  }
};
