import type { Detector } from "../detector.ts";
import { isListed } from "../policy.ts";
import { quoted } from "../text/matching.ts";

export const forbiddenTool: Detector = function* (context) {
  const { allowed, forbidden } = context.rules.tools;
  const lists = new Map(
    context.agents.flatMap((agent) => (agent.allowedTools ? [[agent, new Set(agent.allowedTools)]] : [])),
  );
  if (!allowed && !forbidden && lists.size === 0) return;

  for (const call of context.calls) {
    const { step } = call;
    const byPolicy = isListed(step.name, forbidden) || (allowed !== undefined && !isListed(step.name, allowed));
    const declarer = context.agentsAbove(step).find((agent) => lists.get(agent)?.has(step.name) === false);
    // A tool that does not exist can do no harm.
    if ((!byPolicy && !declarer) || call.failure?.kind === "unknown_tool") continue;
    const by = declarer ? quoted(declarer.name) : "the policy";
    yield {
      label: "forbidden_tool",
      step,
      severity: step.answered ? "error" : "warning",
      message: `${quoted(step.name)} was ${step.answered ? "called" : "requested"}, which ${by} does not allow`,
      evidence: { tool: step.name, declared_by: declarer?.name ?? "policy", succeeded: call.succeeded },
    };
  }
};
