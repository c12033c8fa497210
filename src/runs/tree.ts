import { SDK_SCOPE } from "../contract/attributes.ts";
import { filled } from "./merge.ts";
import type { Observation, Observed, Reading } from "./observation.ts";

/** An observation in its place in the trace. */
export interface Node<Of extends Observation = Observation> {
  observation: Of;
  parent: Node | undefined;
  children: Node[];
  /** Its own start, or a stand-in where that is unknown. Never before its parent's. */
  start: number;
  /** Its place among all nodes by start, parents first. */
  order: number;
  /** The declared run that it is in, or `""`. */
  runId: string;
  /** The name of the agent at work, and the nearest agent span above it in its run. */
  agent: string;
  agentNode: Node | undefined;
  /** The nearest agent or tool above it in its run. */
  owner: Node | undefined;
  /** Names one conversation with a model, whose calls follow on from each other. */
  thread: string;
}

export type NodeOf<Kind extends Reading["kind"]> = Node<Observed<Kind>>;

/** One step as one or more records report it. `node` is the record that the step takes its place and id from. */
export interface Merged<Of extends Node> {
  node: Of;
  /** The other records that report it. Steps below them are below this step. */
  twins: Node[];
  report: Of["observation"];
}

export const ofKind = <Kind extends Reading["kind"]>(nodes: Node[], kind: Kind): NodeOf<Kind>[] =>
  nodes.filter((node): node is NodeOf<Kind> => node.observation.kind === kind);

export const byOrder = (a: { order: number }, b: { order: number }): number => a.order - b.order;

/** Of two copies of a record, the one that says more. The choice must not depend on which came first. */
function better(a: Observation, b: Observation): Observation {
  if (a.partial !== b.partial) return a.partial ? b : a;
  // A transcript without a time of its own takes that of its import, and the first import stands.
  if (a.start !== b.start) return (a.start ?? Infinity) < (b.start ?? Infinity) ? a : b;
  const [first, second] = [JSON.stringify(a), JSON.stringify(b)];
  return first.length > second.length || (first.length === second.length && first < second) ? a : b;
}

export function distinct(observations: Observation[]): Observation[] {
  const byId = new Map<string, Observation>();
  for (const observation of observations) {
    const other = byId.get(observation.id);
    byId.set(observation.id, other ? better(other, observation) : observation);
  }
  return [...byId.values()];
}

const byTime = (a: Observation, b: Observation): number =>
  (a.start ?? 0) - (b.start ?? 0) ||
  (a.sequence ?? 0) - (b.sequence ?? 0) ||
  (a.end ?? 0) - (b.end ?? 0) ||
  (a.id < b.id ? -1 : 1);

/** Links distinct observations and returns them by `order`. `fallbackStart` is for a top with no time. */
export function buildTree(observations: Observation[], fallbackStart: number): Node[] {
  const nodes = observations.toSorted(byTime).map(blankNode);
  const byId = new Map<string, Node>();
  for (const node of nodes) byId.set(node.observation.id, node);
  for (const node of nodes) node.parent = byId.get(node.observation.parent ?? "");
  const visited = descend(nodes);
  visited.forEach((node, i) => void inherit(node, i > 0 ? visited[i - 1] : undefined, fallbackStart));
  visited.sort((a, b) => a.start - b.start);
  for (let order = 0; order < visited.length; order++) (visited[order] as Node).order = order;
  return visited;
}

/** Gives each node its children, and returns all, each before those below it. */
function descend(nodes: Node[]): Node[] {
  for (const node of nodes) node.parent?.children.push(node);
  const visited: Node[] = [];
  const stack = nodes.filter((node) => !node.parent).reverse();
  for (let node = stack.pop(); node; node = stack.pop()) {
    visited.push(node);
    for (let i = node.children.length - 1; i >= 0; i--) stack.push(node.children[i] as Node);
  }
  if (visited.length === nodes.length) return visited;
  // What no top leads to lies in a cycle of parents, or below one.
  breakCycles(nodes);
  for (const node of nodes) node.children = [];
  return descend(nodes);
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

function breakCycles(nodes: Node[]): void {
  const reachedFrom = new Map<Node, Node>();
  for (const origin of nodes) {
    let node: Node | undefined = origin;
    for (; node && !reachedFrom.has(node); node = node.parent) reachedFrom.set(node, origin);
    if (node && reachedFrom.get(node) === origin) node.parent = undefined;
  }
}

function inherit(node: Node, previous: Node | undefined, fallbackStart: number): void {
  const { observation, parent } = node;
  node.start = Math.max(observation.start ?? parent?.start ?? fallbackStart, parent?.start ?? 0);
  // A run id on the resource is only a default: it does not take a span out of the run that its parent opened.
  node.runId = (observation.opensRun ? observation.facts.runId : parent?.runId || observation.facts.runId) ?? "";
  const above = parent?.runId === node.runId ? parent : undefined;
  node.agentNode = above?.observation.kind === "agent" ? above : above?.agentNode;
  node.owner = above?.observation.kind === "agent" || above?.observation.kind === "tool" ? above : above?.owner;
  node.agent = ("agent" in observation ? observation.agent : undefined) ?? above?.agent ?? "";
  // Siblings share one string, which every later look-up would otherwise flatten and hash anew.
  const isAlike = previous !== undefined && previous.owner === node.owner && previous.agent === node.agent;
  node.thread = isAlike ? previous.thread : `${node.owner?.observation.id ?? ""} ${node.agent}`;
  if (observation.kind === "agent" && node.owner) foldAgent(node, observation, node.owner);
}

/** Frameworks wrap an agent in layers that each call themselves one. Only the outermost is a step. */
function foldAgent(node: Node, inner: Observed<"agent">, owner: Node): void {
  const outer = owner.observation;
  if (outer.kind !== "agent" || inner.scope === SDK_SCOPE || node.agent !== owner.agent) return;
  if (inner.facts.limits || inner.facts.allowedTools || inner.opensRun) return;
  const { input, output, offer, usage, provider, model, estimatedUsd, error, stopped } = inner;
  // One part among several does not speak for the whole.
  const isOnly = isAlone(node, owner);
  if (isOnly)
    owner.observation = filled(outer, { input, output, usage, provider, model, estimatedUsd, error, stopped });
  if (isOnly || !usage || node.children.length > 0)
    node.observation = { ...inner, kind: "frame", offer, provider: undefined };
}

/** Nothing stands beside the node, nor beside any span between it and `top`, such as a route that tried it twice. */
function isAlone(node: Node, top: Node): boolean {
  let above = node.parent;
  while (above && above !== top && above.children.length === 1) above = above.parent;
  return above === top && top.children.length === 1;
}
