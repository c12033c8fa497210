/** Links the observations of a trace into a tree, and passes the run and the agent down from parents to children. */
import { SDK_SCOPE } from "../contract/attributes.ts";
import { passExceptionsUp } from "./exceptions.ts";
import { withDefaults } from "./merge.ts";
import type { KindFields, Observation, ObservationOf } from "./observation.ts";

/** An observation in its place in the trace. */
export interface Node<Of extends Observation = Observation> {
  observation: Of;
  parent: Node | undefined;
  children: Node[];
  /** The observation's start, or a fallback if that is unknown. It is never before the parent's start. */
  start: number;
  /** The node's position among all nodes, by start time and with parents first. */
  order: number;
  /** The id of the declared run that the node is in, or `""`. */
  runId: string;
  /** The name of the acting agent, and the nearest agent span above the node in its run. */
  agent: string;
  agentNode: Node | undefined;
  /** The nearest agent or tool span above the node in its run. */
  owner: Node | undefined;
  /** Identifies one conversation with a model, in which each call continues the previous one. */
  thread: string;
}

export type NodeOf<Kind extends KindFields["kind"]> = Node<ObservationOf<Kind>>;

/** One step that one or more records report. The step takes its id and its place in the tree from `node`. */
export interface Merged<Of extends Node> {
  node: Of;
  /** The other records that report the step. Steps below them become children of this step. */
  duplicates: Node[];
  report: Of["observation"];
}

export const ofKind = <Kind extends KindFields["kind"]>(nodes: Node[], kind: Kind): NodeOf<Kind>[] =>
  nodes.filter((node): node is NodeOf<Kind> => node.observation.kind === kind);

export const byOrder = (a: { order: number }, b: { order: number }): number => a.order - b.order;

/** Chooses the more complete of two copies of a record. The choice must not depend on which arrived first. */
function preferredCopy(a: Observation, b: Observation): Observation {
  if (a.partial !== b.partial) return a.partial ? b : a;
  // A transcript without a time gets the time of its import, and the first import wins.
  if (a.start !== b.start) return (a.start ?? Infinity) < (b.start ?? Infinity) ? a : b;
  // Whether a copy holds its resource depends on the batch that it came in.
  const [first, second] = [
    JSON.stringify({ ...a, resource: undefined }),
    JSON.stringify({ ...b, resource: undefined }),
  ];
  return first.length > second.length || (first.length === second.length && first < second) ? a : b;
}

export function deduplicate(observations: Observation[]): Observation[] {
  const byId = new Map<string, Observation>();
  for (const observation of observations) {
    const other = byId.get(observation.id);
    byId.set(observation.id, other ? preferredCopy(other, observation) : observation);
  }
  return [...byId.values()];
}

const byTime = (a: Observation, b: Observation): number =>
  (a.start ?? 0) - (b.start ?? 0) ||
  (a.sequence ?? 0) - (b.sequence ?? 0) ||
  (a.end ?? 0) - (b.end ?? 0) ||
  (a.id < b.id ? -1 : 1);

/** Links deduplicated observations and returns the nodes by `order`. A top node with no time gets `fallbackStart`. */
export function buildTree(observations: Observation[], fallbackStart: number): Node[] {
  const nodes = observations.toSorted(byTime).map(blankNode);
  const byId = new Map<string, Node>();
  for (const node of nodes) byId.set(node.observation.id, node);
  for (const node of nodes) node.parent = byId.get(node.observation.parent ?? "");
  const visited = linkChildren(nodes);
  passExceptionsUp(visited);
  visited.forEach((node, i) => void inheritFromParent(node, i > 0 ? visited[i - 1] : undefined, fallbackStart));
  visited.sort((a, b) => a.start - b.start);
  for (let order = 0; order < visited.length; order++) (visited[order] as Node).order = order;
  return visited;
}

/** Fills in each node's children, and returns all nodes in depth-first order. */
function linkChildren(nodes: Node[]): Node[] {
  for (const node of nodes) node.parent?.children.push(node);
  const visited: Node[] = [];
  const stack = nodes.filter((node) => !node.parent).reverse();
  for (let node = stack.pop(); node; node = stack.pop()) {
    visited.push(node);
    for (let i = node.children.length - 1; i >= 0; i--) stack.push(node.children[i] as Node);
  }
  if (visited.length === nodes.length) return visited;
  // A node that was not reached is in a cycle of parents, or below one.
  breakCycles(nodes);
  for (const node of nodes) node.children = [];
  return linkChildren(nodes);
}

function blankNode(observation: Observation): Node {
  return {
    observation,
    parent: undefined,
    children: [],
    start: 0,
    order: 0,
    runId: "",
    agent: "",
    agentNode: undefined,
    owner: undefined,
    thread: "",
  };
}

/** Gives a node a child that has no record of its own. */
export function addChild(parent: Node, observation: Observation, order: number): Node {
  const child = { ...blankNode(observation), parent, order };
  inheritFromParent(child, undefined, parent.start);
  parent.children.push(child);
  return child;
}

function breakCycles(nodes: Node[]): void {
  const reachedFrom = new Map<Node, Node>();
  for (const origin of nodes) {
    let node: Node | undefined = origin;
    for (; node && !reachedFrom.has(node); node = node.parent) reachedFrom.set(node, origin);
    if (node && reachedFrom.get(node) === origin) node.parent = undefined;
  }
}

function inheritFromParent(node: Node, previous: Node | undefined, fallbackStart: number): void {
  const { observation, parent } = node;
  node.start = Math.max(observation.start ?? parent?.start ?? fallbackStart, parent?.start ?? 0);
  node.runId = inheritedRunId(parent?.runId ?? "", observation.facts.runId ?? "", observation.opensRun === true);
  const above = parent?.runId === node.runId ? parent : undefined;
  node.agentNode = above?.observation.kind === "agent" ? above : above?.agentNode;
  node.owner = above?.observation.kind === "agent" || above?.observation.kind === "tool" ? above : above?.owner;
  node.agent = ("agent" in observation ? observation.agent : undefined) ?? above?.agent ?? "";
  // Siblings share one string, because V8 would flatten and hash each new copy when it is first looked up.
  const isSameThread = previous !== undefined && previous.owner === node.owner && previous.agent === node.agent;
  node.thread = isSameThread ? previous.thread : `${node.owner?.observation.id ?? ""} ${node.agent}`;
  if (observation.kind === "agent" && node.owner) collapseAgentWrapper(node, observation, node.owner);
}

/** Frameworks wrap an agent in several spans that all look like agents. Only the outermost becomes a step. */
function collapseAgentWrapper(node: Node, inner: ObservationOf<"agent">, owner: Node): void {
  const outer = owner.observation;
  if (outer.kind !== "agent" || inner.scope === SDK_SCOPE || node.agent !== owner.agent) return;
  if (inner.facts.limits || inner.facts.allowedTools || inner.opensRun) return;
  const { input, output, offer, usage, provider, model, estimatedUsd, error, stopped } = inner;
  // The inner span's fields describe the outer agent only if the inner span has no siblings.
  const isOnly = isOnlyDescendant(node, owner);
  if (isOnly)
    owner.observation = withDefaults(outer, { input, output, usage, provider, model, estimatedUsd, error, stopped });
  if (isOnly || !usage || node.children.length > 0)
    node.observation = { ...inner, kind: "frame", offer, provider: undefined };
}

/** Whether the node and every span between it and `top` have no siblings. A route that tried twice gives siblings. */
function isOnlyDescendant(node: Node, top: Node): boolean {
  let above = node.parent;
  while (above && above !== top && above.children.length === 1) above = above.parent;
  return above === top && top.children.length === 1;
}

/** A run id on the resource is only a default: it does not take a span out of the run that its parent opened. */
export const inheritedRunId = (parentRunId: string, ownRunId: string, opensRun: boolean): string =>
  opensRun ? ownRunId : parentRunId || ownRunId;
