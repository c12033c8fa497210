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

function addUsage(total: Usage, part: Usage): void {
  total.input = plus(total.input, part.input);
  total.cacheRead = plus(total.cacheRead, part.cacheRead);
  total.cacheWrite = plus(total.cacheWrite, part.cacheWrite);
  total.cacheWriteHour = plus(total.cacheWriteHour, part.cacheWriteHour);
  total.output = plus(total.output, part.output);
  total.reasoning = plus(total.reasoning, part.reasoning);
}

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
  const totals: Totals = { usage: usageFrom(), costUsd: null, unmeteredCalls: 0, unpricedCalls: 0 };
  const add = ({ usage, cost }: Pick<ModelStep, "usage" | "cost">, needsPrice: boolean) => {
    addUsage(totals.usage, usage);
    totals.costUsd = plus(totals.costUsd, cost?.usd ?? null);
    if (needsPrice && (!cost || cost.missing.length > 0)) totals.unpricedCalls++;
  };
  for (const step of steps) {
    if (step.kind !== "model") continue;
    const billable = isBillableCall(step);
    add(step, billable);
    if (billable && isUnmetered(step)) totals.unmeteredCalls++;
  }
  for (const step of steps) if (step.kind === "agent" && step.spending) add(step.spending, true);
  return totals;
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
