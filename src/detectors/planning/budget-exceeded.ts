import type { AgentStep, Limits, ModelStep, Step } from "../../runs/step.ts";
import type { DetectorContext } from "../context/context.ts";
import type { Detector, RawFinding } from "../detector.ts";
import { quoted } from "../text/quote.ts";

type Measure = keyof Limits;

const MEASURES: Record<Measure, { name: string; show: (amount: number) => string }> = {
  steps: { name: "steps", show: (count) => `${count} model calls` },
  tokens: { name: "tokens", show: (count) => `${count} tokens` },
  costUsd: { name: "cost", show: (usd) => `$${Number(usd.toPrecision(3))}` },
  durationMs: { name: "duration", show: (ms) => `${Number((ms / 1000).toFixed(2))} s` },
};

const USAGE_BY_MEASURE: readonly (readonly [Measure, (step: ModelStep) => number])[] = [
  ["steps", ({ error, operation }) => (error || operation !== "chat" ? 0 : 1)],
  ["tokens", ({ usage }) => (usage.input ?? 0) + (usage.output ?? 0)],
  ["costUsd", ({ cost }) => cost?.usd ?? 0],
];

export const budgetExceeded: Detector = function* (context) {
  const { run, rules, modelCalls } = context;
  const { steps, tokens, cost_usd, duration_ms } = rules.budget;
  const limits = { steps, tokens, costUsd: cost_usd, durationMs: duration_ms };
  const [first] = run.steps;
  if (first) yield* overruns(limits, modelCalls, first, (run.durationMs ?? 0) - run.waitingMs, undefined);

  for (const [agent, enclosed] of modelsByLimitedAgent(context)) {
    const found = [...overruns(agent.limits, enclosed, agent, (agent.durationMs ?? 0) - run.waitingMs, agent.name)];
    const reached = agent.limitReached;
    // An agent that was stopped at its step limit gets the label `step_limit` instead.
    yield* found.filter(({ evidence }) => reached !== "steps" || evidence.budget !== "steps");
    if (!reached || reached === "steps" || found.some(({ evidence }) => evidence.budget === reached)) continue;
    yield {
      label: "budget_exceeded",
      step: enclosed.at(-1) ?? agent,
      severity: "error",
      message: `The agent ${quoted(agent.name)} was stopped because it reached its ${reached} limit`,
      evidence: { budget: reached },
    };
  }
};

function modelsByLimitedAgent(context: DetectorContext): Map<AgentStep, ModelStep[]> {
  const limited = context.agents.filter(({ limits, limitReached }) => limitReached || Object.keys(limits).length > 0);
  const enclosed = new Map(limited.map((agent) => [agent, [] as ModelStep[]]));
  for (const step of limited.length > 0 ? context.modelCalls : []) {
    for (const agent of context.enclosingAgents(step)) enclosed.get(agent)?.push(step);
  }
  return enclosed;
}

/** Finds the limits that were exceeded. `agentName` is undefined if the limits are the policy's and not an agent's. */
function* overruns(
  limits: Limits,
  modelCalls: ModelStep[],
  top: Step,
  ms: number,
  agentName: string | undefined,
): Iterable<RawFinding> {
  const overrun = (measure: Measure, used: number, limit: number, step: Step): RawFinding => {
    const { name, show } = MEASURES[measure];
    const [who, whose] =
      agentName === undefined ? ["The run", "the policy's"] : [`The agent ${quoted(agentName)}`, "its"];
    const message = `${who} used ${show(used)}, which is more than ${whose} budget of ${show(limit)}`;
    return { label: "budget_exceeded", step, severity: "error", message, evidence: { budget: name, used, limit } };
  };
  for (const [measure, spentBy] of USAGE_BY_MEASURE) {
    const limit = limits[measure];
    if (limit === undefined) continue;
    let used = 0;
    let crossing: ModelStep | undefined;
    for (const step of modelCalls) {
      used += spentBy(step);
      if (used > limit) crossing ??= step;
    }
    if (crossing) yield overrun(measure, used, limit, crossing);
  }
  const { durationMs } = limits;
  if (durationMs === undefined || ms <= durationMs) return;
  const running = modelCalls.findLast(({ startedAt }) => startedAt <= top.startedAt + durationMs);
  yield overrun("durationMs", ms, durationMs, running ?? top);
}
