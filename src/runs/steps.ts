import type { Prices } from "../pricing/prices.ts";
import { checkSteps } from "./annotations.ts";
import { approvalSteps } from "./approvals.ts";
import type { ModelCall } from "./model-call.ts";
import { modelCallsOf } from "./model-calls.ts";
import { modelStep } from "./model-steps.ts";
import type { RunMetadata } from "./observation.ts";
import type { Step } from "./step.ts";
import { type StepEntry, stepBase, stepEntry } from "./step-base.ts";
import { reconcileThread, threadsOf } from "./threads.ts";
import { toolDefinitionsOf } from "./tool-definitions.ts";
import { toolExecutionsOf } from "./tool-executions.ts";
import { toolStep } from "./tool-steps.ts";
import { toolUsesOf } from "./tool-uses.ts";
import type { Node } from "./tree.ts";

/** Builds the steps of one run, ordered by their start. `metadata` is the run's. */
export function stepsOf(nodes: Node[], metadata: RunMetadata, prices: Prices): StepEntry[] {
  const calls = modelCallsOf(nodes);
  const firstCalls = new Set<ModelCall | undefined>();
  const nextOf = new Map<ModelCall, ModelCall>();
  for (const thread of threadsOf(calls)) {
    reconcileThread(thread);
    firstCalls.add(thread[0]);
    for (let i = 1; i < thread.length; i++) nextOf.set(thread[i - 1] as ModelCall, thread[i] as ModelCall);
  }

  const toolsFor = toolDefinitionsOf(nodes);
  const models = calls.map((call) =>
    stepEntry(
      modelStep(call, { prices, isFirst: firstCalls.has(call), tools: toolsFor(call) }),
      call.node,
      call.duplicates,
    ),
  );
  const tools = toolUsesOf(calls, toolExecutionsOf(nodes)).map((use) => toolStep(use, nextOf));
  const plain: StepEntry[] = [];
  for (const node of nodes) {
    const step = plainStep(node, metadata);
    if (step) plain.push(stepEntry(step, node));
  }

  const steps = plain.concat(models, tools, approvalSteps(nodes, tools), checkSteps(nodes, models));
  linkParents(steps, nodes);
  return steps.sort((a, b) => a.step.startedAt - b.step.startedAt || a.order - b.order);
}

/** Builds a step of a kind that needs no merging, because one record describes it in full. */
function plainStep(node: Node, runMetadata: RunMetadata): Step | undefined {
  const { observation } = node;
  switch (observation.kind) {
    case "agent": {
      const metadata = node.agentNode ? observation.facts : { ...runMetadata, ...observation.facts };
      return Object.assign(stepBase(node), {
        kind: "agent" as const,
        name: observation.agent ?? observation.name.replace(/^invoke_agent$/, ""),
        input: observation.input ?? null,
        output: observation.output ?? null,
        limits: metadata.limits ?? {},
        allowedTools: metadata.allowedTools ?? null,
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

function linkParents(steps: StepEntry[], nodes: Node[]): void {
  const nearest = new Map<Node | undefined, string | undefined>();
  for (const { step, ownNodes } of steps)
    for (const node of ownNodes) if (node.children.length > 0) nearest.set(node, step.id);
  for (const node of nodes) {
    if (node.children.length > 0 && !nearest.has(node)) nearest.set(node, nearest.get(node.parent));
  }
  for (const { step, node } of steps) {
    const parentId = nearest.get(node.parent);
    if (parentId !== undefined && parentId !== step.id) step.parentId ||= parentId;
  }
}
