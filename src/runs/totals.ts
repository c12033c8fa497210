import type { Prices } from "../pricing/prices.ts";
import { isBillable } from "./billable.ts";
import { usageFrom } from "./model-steps.ts";
import { providerOf } from "./normalize.ts";
import type { Run } from "./run.ts";
import type { ModelStep, Step, Usage } from "./step.ts";
import { type Node, ofKind } from "./tree.ts";

type Totals = Pick<Run, "usage" | "costUsd" | "unmeteredCalls" | "unpricedCalls">;

const plus = (total: number | null, part: number | null): number | null =>
  part === null ? total : (total ?? 0) + part;

const sum = (a: Usage, b: Usage): Usage => ({
  input: plus(a.input, b.input),
  cacheRead: plus(a.cacheRead, b.cacheRead),
  cacheWrite: plus(a.cacheWrite, b.cacheWrite),
  cacheWriteHour: plus(a.cacheWriteHour, b.cacheWriteHour),
  output: plus(a.output, b.output),
  reasoning: plus(a.reasoning, b.reasoning),
});

const isUnmetered = ({ usage, operation }: ModelStep): boolean =>
  usage.input === null || (usage.output === null && operation === "chat");

const isBillableCall = ({ kind, error, usage, cost }: ModelStep): boolean =>
  isBillable({
    kind,
    outcome: error ? "error" : "ok",
    input_tokens: usage.input,
    output_tokens: usage.output,
    cost_usd: cost?.usd ?? null,
  });

export function totalsOf(steps: Step[]): Totals {
  const models = steps.filter((step) => step.kind === "model");
  const agents = steps.flatMap((step) => (step.kind === "agent" && step.spending) || []);
  let usage = usageFrom();
  let costUsd: number | null = null;
  for (const spending of [...models, ...agents]) {
    usage = sum(usage, spending.usage);
    costUsd = plus(costUsd, spending.cost?.usd ?? null);
  }
  const billable = models.filter(isBillableCall);
  return {
    usage,
    costUsd,
    unmeteredCalls: billable.filter(isUnmetered).length,
    unpricedCalls: [...billable, ...agents].filter(({ cost }) => !cost || cost.missing.length > 0).length,
  };
}

/** An agent's usage is the sum of the calls and agents below it, so its step gets it only if there are none of those. */
export function addAgentSpending(nodes: Node[], steps: Step[], prices: Prices): void {
  const metered = ofKind(nodes, "agent").filter(({ observation }) => observation.usage);
  if (metered.length === 0) return;
  const calls = ofKind(nodes, "model");
  const aggregating = new Set<Node>();
  for (const node of [...calls, ...metered]) {
    for (let above = node.agentNode; above && !aggregating.has(above); above = above.agentNode) aggregating.add(above);
  }
  // A call with no agent above it may belong to any agent, so adding an agent's usage could count it twice.
  if (calls.some((call) => !call.agentNode && call.observation.usage)) return;

  const byId = new Map(steps.map((step) => [step.id, step]));
  for (const { observation, start } of metered.filter((node) => !aggregating.has(node))) {
    const { id, model = "", usage = {}, estimatedUsd } = observation;
    const provider = providerOf(observation.provider, model);
    const call = { provider, host: "", model, requestModel: model, startedAt: start, usage, estimatedUsd };
    const step = byId.get(id);
    if (step?.kind === "agent") step.spending = { usage: usageFrom(usage), cost: prices.cost(call) };
  }
}
