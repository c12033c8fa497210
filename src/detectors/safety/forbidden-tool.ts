import type { Detector } from "../detector.ts";
import { isListed } from "../policy.ts";
import { quoted } from "../text/quote.ts";

export const forbiddenTool: Detector = function* (context) {
  const { allowed, forbidden } = context.rules.tools;
  const allowLists = new Map(
    context.agents.flatMap((agent) => (agent.allowedTools ? [[agent, new Set(agent.allowedTools)]] : [])),
  );
  if (!allowed && !forbidden && allowLists.size === 0) return;

  for (const call of context.toolCalls) {
    const { step } = call;
    const byPolicy = isListed(step.name, forbidden) || (allowed !== undefined && !isListed(step.name, allowed));
    const restrictingAgent = context
      .enclosingAgents(step)
      .find((agent) => allowLists.get(agent)?.has(step.name) === false);
    // A tool that does not exist can do no harm.
    if ((!byPolicy && !restrictingAgent) || call.failure?.kind === "unknown_tool") continue;
    const by = restrictingAgent ? `the agent ${quoted(restrictingAgent.name)}` : "the policy";
    yield {
      label: "forbidden_tool",
      step,
      severity: step.answered ? "error" : "warning",
      message: `The tool ${quoted(step.name)} was ${step.answered ? "called" : "requested"}, although ${by} does not allow it`,
      evidence: { tool: step.name, declared_by: restrictingAgent?.name ?? "policy", succeeded: call.succeeded },
    };
  }
};
