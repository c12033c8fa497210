import type { Prices } from "../pricing/prices.ts";
import { checkSteps } from "./annotations.ts";
import { approvalSteps } from "./approvals.ts";
import type { Call } from "./model-call.ts";
import { callsOf } from "./model-calls.ts";
import { modelStep } from "./model-steps.ts";
import type { RunFacts } from "./observation.ts";
import type { Step } from "./step.ts";
import { type Placed, placed, stepBase } from "./step-base.ts";
import { reconcile, threadsOf } from "./threads.ts";
import { toolDefinitionsOf } from "./tool-definitions.ts";
import { executionsOf } from "./tool-executions.ts";
import { toolStep } from "./tool-steps.ts";
import { toolUsesOf } from "./tool-uses.ts";
import type { Node } from "./tree.ts";

/** The steps of one run, in the order in which they began. `facts` are the run's. */
export function stepsOf(nodes: Node[], facts: RunFacts, prices: Prices): Placed[] {
  const calls = callsOf(nodes);
  const firsts = new Set<Call | undefined>();
  const nextOf = new Map<Call, Call>();
  for (const thread of threadsOf(calls)) {
    reconcile(thread);
    firsts.add(thread[0]);
    for (let i = 1; i < thread.length; i++) nextOf.set(thread[i - 1] as Call, thread[i] as Call);
  }

  const toolsFor = toolDefinitionsOf(nodes);
  const models = calls.map((call) =>
    placed(modelStep(call, { prices, isFirst: firsts.has(call), tools: toolsFor(call) }), call.node, call.twins),
  );
  const tools = toolUsesOf(calls, executionsOf(nodes)).map((use) => toolStep(use, nextOf));
  const plain: Placed[] = [];
  for (const node of nodes) {
    const step = plainStep(node, facts);
    if (step) plain.push(placed(step, node));
  }

  const steps = plain.concat(models, tools, approvalSteps(nodes, tools), checkSteps(nodes, models));
  linkParents(steps, nodes);
  return steps.sort((a, b) => a.step.startedAt - b.step.startedAt || a.order - b.order);
}

/** The steps that one record describes in full. */
function plainStep(node: Node, runFacts: RunFacts): Step | undefined {
  const { observation } = node;
  switch (observation.kind) {
    case "agent": {
      const facts = node.agentNode ? observation.facts : { ...runFacts, ...observation.facts };
      return Object.assign(stepBase(node), {
        kind: "agent" as const,
        name: observation.agent ?? observation.name.replace(/^invoke_agent$/, ""),
        input: observation.input ?? null,
        output: observation.output ?? null,
        limits: facts.limits ?? {},
        allowedTools: facts.allowedTools ?? null,
        limitReached: observation.facts.limitReached ?? null,
      });
    }
    case "route": {
      const { candidates, failed, chosen = "", reason = "" } = observation;
      return { ...stepBase(node), kind: "route", candidates, failed, chosen, reason };
    }
    case "retrieval":
    case "other":
      return { ...stepBase(node), kind: observation.kind, output: observation.output ?? null };
    default:
      return undefined;
  }
}

function linkParents(steps: Placed[], nodes: Node[]): void {
  const nearest = new Map<Node | undefined, string | undefined>();
  for (const { step, holds } of steps)
    for (const node of holds) if (node.children.length > 0) nearest.set(node, step.id);
  for (const node of nodes) {
    if (node.children.length > 0 && !nearest.has(node)) nearest.set(node, nearest.get(node.parent));
  }
  for (const { step, node } of steps) {
    const parentId = nearest.get(node.parent);
    if (parentId !== undefined && parentId !== step.id) step.parentId ||= parentId;
  }
}
