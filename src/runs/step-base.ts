import type { Observation } from "./observation.ts";
import type { Step } from "./step.ts";
import type { Node } from "./tree.ts";

/** A step, with what is needed to give it its parent and its position. */
export interface StepEntry<Of extends Step = Step> {
  step: Of;
  /** The step's parent is the nearest step above this node. */
  node: Node;
  /** The nodes that report this step. Steps below any of them become its children. */
  ownNodes: Node[];
  order: number;
}

export const stepEntry = <Of extends Step>(step: Of, node: Node, duplicates: Node[] = []): StepEntry<Of> => ({
  step,
  node,
  ownNodes: [node, ...duplicates],
  order: node.order,
});

/** The difference between two epoch times, rounded to the microsecond to remove floating-point error. */
export const elapsed = (from: number, to: number): number => Math.round((to - from) * 1000) / 1000;

/** The fields that every step has. `report` differs from the node's observation if several records were merged. */
export function stepBase(node: Node, report: Observation = node.observation) {
  const { id, log, inferred } = node.observation;
  const { start, end } = report;
  return {
    id,
    parentId: "",
    spanId: log || inferred ? "" : id,
    name: report.name,
    agent: node.agent,
    startedAt: node.start,
    durationMs: start === undefined || end === undefined ? null : elapsed(start, end),
    error: report.error ?? null,
  };
}
