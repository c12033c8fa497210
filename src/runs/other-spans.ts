/** Places a run's spans that are not steps, such as HTTP requests and database queries, under the steps that caused them. */
import type { StepEntry } from "./step-base.ts";
import { byOrder, type Node } from "./tree.ts";

export interface PlacedSpan {
  node: Node;
  /** The nearest step above it, or `""`. */
  stepId: string;
  /** The nearest chosen span between it and that step, or `""`. */
  parentId: string;
}

export interface SpanChoice {
  /** Chooses only among the spans whose nearest step is this one. */
  stepId?: string;
  limit: number;
}

const isOtherSpan = ({ observation }: Node): boolean => observation.kind === "frame" && !observation.log;
const durationOf = ({ observation, start }: Node): number => (observation.end ?? start) - start;
const failedThenSlowest = (a: Node, b: Node): number =>
  +!a.observation.error - +!b.observation.error || durationOf(b) - durationOf(a) || byOrder(a, b);

/** `nodes` are the run's, in order. Over the limit, the failed and then the slowest spans are chosen. */
export function placeOtherSpans(
  nodes: Node[],
  steps: StepEntry[],
  { stepId, limit }: SpanChoice,
): { spans: PlacedSpan[]; total: number } {
  const stepAt = new Map<Node | undefined, string>();
  for (const { step, ownNodes } of steps) for (const node of ownNodes) stepAt.set(node, step.id);
  const enclosing = new Set<Node>();
  for (const node of stepAt.keys()) {
    for (let above = node?.parent; above && !enclosing.has(above); above = above.parent) enclosing.add(above);
  }
  const aboveRun = new Set<Node>();
  for (let above = steps[0]?.node.parent; above; above = above.parent) aboveRun.add(above);

  // A framework's wrapper around other steps adds nothing to them. A request to another agent does.
  const isRequest = ({ observation }: Node) => observation.remote || (observation.kind === "frame" && observation.host);
  const all = [...new Set([...aboveRun, ...nodes])].sort(byOrder);
  const nearestStep = new Map<Node | undefined, string | undefined>();
  for (const node of all) nearestStep.set(node, stepAt.get(node) ?? nearestStep.get(node.parent));
  const candidates = all.filter(
    (node) =>
      isOtherSpan(node) &&
      !stepAt.has(node) &&
      (!enclosing.has(node) || aboveRun.has(node) || isRequest(node)) &&
      (stepId === undefined || nearestStep.get(node) === stepId),
  );

  const chosen = new Set(candidates.sort(failedThenSlowest).slice(0, limit));
  const nearestChosen = new Map<Node | undefined, string | undefined>();
  const spans: PlacedSpan[] = [];
  for (const node of all) {
    const parentId = stepAt.has(node) ? undefined : nearestChosen.get(node.parent);
    nearestChosen.set(node, chosen.has(node) ? node.observation.id : parentId);
    if (chosen.has(node)) spans.push({ node, stepId: nearestStep.get(node) ?? "", parentId: parentId ?? "" });
  }
  return { spans, total: candidates.length };
}
