import { isAnnotation } from "./annotations.ts";
import { groupBy } from "./group-by.ts";
import type { Node } from "./tree.ts";

export const makesRun = ({ observation: { kind } }: Node): boolean =>
  kind === "agent" || kind === "model" || kind === "tool";

/** The nodes of each run in a trace, by run id. Nodes in no run are left out. */
export function partitionByRun(traceId: string, nodes: Node[]): Map<string, Node[]> {
  const idOf = (node: Node) => node.runId || traceId;
  const runIds = new Set(nodes.filter(makesRun).map(idOf));
  const byResponse = new Map<string | undefined, string>();
  if (nodes.some(({ observation }) => isAnnotation(observation))) {
    for (const node of nodes) {
      const { observation } = node;
      if (observation.kind === "model" && observation.responseId) byResponse.set(observation.responseId, idOf(node));
    }
  }
  const onlyRun = runIds.size === 1 ? [...runIds][0] : undefined;

  function runOf(node: Node): string {
    const { observation } = node;
    if (observation.kind !== "check" && observation.kind !== "feedback") return idOf(node);
    const candidates = [node.parent || node.runId ? idOf(node) : undefined, byResponse.get(observation.responseId)];
    const found = candidates.find((id) => id !== undefined && runIds.has(id));
    return observation.targetRunId ?? found ?? onlyRun ?? traceId;
  }

  const runs = groupBy(nodes, runOf);
  for (const id of runs.keys()) if (!runIds.has(id)) runs.delete(id);
  return runs;
}

/** The nodes of a run's steps, without annotations, and their ancestors. Only these set the run's start and end. */
export function workNodesOf(nodes: Node[]): Node[] {
  const isWork = ({ observation }: Node) => observation.kind !== "frame" && !isAnnotation(observation);
  const ancestors = new Set<Node>();
  for (const node of nodes) {
    if (!isWork(node)) continue;
    for (let above = node.parent; above?.runId === node.runId && !ancestors.has(above); above = above.parent) {
      ancestors.add(above);
    }
  }
  return nodes.filter((node) => isWork(node) || (ancestors.has(node) && !isAnnotation(node.observation)));
}
