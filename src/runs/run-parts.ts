/**
 * Splits a trace into parts whose records are in one run whatever arrives later. Assembly also puts every record
 * without a run id into the trace's own run, which is only a guess while the record's parent is missing.
 */
import { isAnnotation } from "./annotations.ts";
import { groupBy } from "./group-by.ts";
import type { Observation } from "./observation.ts";
import { withSessionTurns } from "./session-turns.ts";
import { buildTree, deduplicate, type Node } from "./tree.ts";

/** A declared run, or the records without a run id that have one top record or wait for one parent. */
export interface RunPart {
  /** The declared id, or `""`. */
  runId: string;
  nodes: Node[];
  /** The nodes without the annotations. */
  activity: Node[];
  /** It has no run id, and a parent that is still missing can give it one. */
  isOrphan: boolean;
  start: number;
  /** It is Infinity until the part has an agent and its top record. */
  end: number;
}

export function runPartsOf(traceId: string, observations: Observation[], fallbackStart: number): RunPart[] {
  // Assembly leaves a session's other logs in its first turn. As steps, they go to the turn that they were written in.
  const records = deduplicate(observations).map(
    (one): Observation => (one.log && one.kind === "frame" ? { ...one, kind: "other" } : one),
  );
  const inTurns = new Map(withSessionTurns(traceId, records).map((one) => [one.id, one]));
  // A prompt that only repeats an agent span is in no turn, but it still needs a part.
  const nodes = buildTree(
    records.map((one) => inTurns.get(one.id) ?? one),
    fallbackStart,
  );
  const keys = new Map<Node | undefined, string>();
  for (const node of nodes) {
    const { id, parent } = node.observation;
    keys.set(node, node.runId ? `run ${node.runId}` : (keys.get(node.parent) ?? `below ${parent || id}`));
  }
  return [...groupBy(nodes, (node) => keys.get(node) as string).values()].map(partOf);
}

function partOf(nodes: Node[]): RunPart {
  const first = nodes[0] as Node;
  const activity = nodes.filter(({ observation }) => !isAnnotation(observation));
  const isComplete =
    activity.some(({ observation }) => observation.kind === "agent") &&
    activity.some(({ observation }) => observation.opensRun || !observation.parent);
  const lastEnd = activity.reduce((last, { observation, start }) => Math.max(last, observation.end ?? start), 0);
  return {
    runId: first.runId,
    nodes,
    activity,
    isOrphan: !first.runId && Boolean(first.observation.parent),
    start: (activity[0] ?? first).start,
    end: isComplete ? lastEnd : Infinity,
  };
}
