import { isAnnotation } from "./annotations.ts";
import { groupBy } from "./group-by.ts";
import type { Node } from "./tree.ts";

const makesRun = ({ observation: { kind } }: Node): boolean => kind === "agent" || kind === "model" || kind === "tool";

/** The nodes of each run in a trace, by run id. Nodes in no run are left out. */
export function partition(traceId: string, nodes: Node[]): Map<string, Node[]> {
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

/** The nodes of a run's own work and all that is above them. The rest of a trace does not set a run's times. */
export function spineOf(nodes: Node[]): Node[] {
  const isWork = ({ observation }: Node) => observation.kind !== "frame" && !isAnnotation(observation);
  const overWork = new Set<Node>();
  for (const node of nodes) {
    if (!isWork(node)) continue;
    for (let above = node.parent; above?.runId === node.runId && !overWork.has(above); above = above.parent) {
      overWork.add(above);
    }
  }
  return nodes.filter((node) => isWork(node) || (overWork.has(node) && !isAnnotation(node.observation)));
}
