/** Gives a run the attributes of its top agent span, of the spans above that, and of its resource. The nearest wins. */
import { byKey, withinLimit } from "./attribute-limit.ts";
import type { AttributeSet, Observation } from "./observation.ts";
import type { Node } from "./tree.ts";

export interface RunAttributes {
  attributes: Record<string, string>;
  /** An attribute was left out because of a limit. */
  isCut: boolean;
  /** These have columns, so they are not attributes. They can be on a span above a declared run all the same. */
  userId?: string;
  conversationId?: string;
}

/** What a span and the spans above it say. */
type Inherited = Pick<RunAttributes, "userId" | "conversationId"> & { set?: AttributeSet };

/** The attributes of each resource that some observation holds, by the resource's hash. */
export function resourcesOf(observations: Observation[]): Map<string | undefined, AttributeSet> {
  const resources = new Map<string | undefined, AttributeSet>();
  for (const { resourceHash, resource } of observations) if (resource) resources.set(resourceHash, resource);
  return resources;
}

/** A run that has no agent span is described by its first step. */
const topNodeOf = (workNodes: Node[]): Node | undefined =>
  workNodes.find(({ observation }) => observation.kind === "agent") ??
  workNodes.find(({ observation }) => observation.kind !== "frame");

/** Finds the attributes of the runs of one trace. */
export class AttributeResolver {
  readonly #resources: Map<string | undefined, AttributeSet>;
  /** Many runs can share a long chain of spans above them, which is then merged only once. */
  readonly #inherited = new Map<Node, Inherited>();

  constructor(observations: Observation[]) {
    this.#resources = resourcesOf(observations);
  }

  ofRun(workNodes: Node[]): RunAttributes {
    const top = topNodeOf(workNodes);
    const { set: ofSpans, userId, conversationId } = top ? this.#ofNode(top) : {};
    const set = merge(ofSpans, this.#resources.get(top?.observation.resourceHash));
    const pairs = set?.pairs.filter(([, value]) => value !== "").sort(byKey) ?? [];
    return { attributes: Object.fromEntries(pairs), isCut: set?.cut === true, userId, conversationId };
  }

  #ofNode(node: Node): Inherited {
    const chain: Node[] = [];
    let above: Node | undefined = node;
    for (; above && !this.#inherited.has(above); above = above.parent) chain.push(above);
    let inherited = (above && this.#inherited.get(above)) ?? {};
    for (const next of chain.reverse()) {
      const { attributes, facts } = next.observation;
      const { userId = inherited.userId, conversationId = inherited.conversationId } = facts;
      inherited = { set: merge(attributes, inherited.set), userId, conversationId };
      this.#inherited.set(next, inherited);
    }
    return inherited;
  }
}

function merge(near: AttributeSet | undefined, far: AttributeSet | undefined): AttributeSet | undefined {
  if (!near || !far) return near ?? far;
  const all = [...new Map([...far.pairs, ...near.pairs])];
  const pairs = withinLimit(all);
  return { pairs, cut: near.cut || far.cut || pairs.length < all.length || undefined };
}
