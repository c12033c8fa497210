import type { ToolDefinition } from "./message.ts";
import type { Call } from "./model-call.ts";
import type { Offer } from "./observation.ts";
import type { Node } from "./tree.ts";

/** Gives the tools on offer in a call: its own list, or that of the agent that makes it. */
export function toolDefinitionsOf(nodes: Node[]): (call: Call) => ToolDefinition[] | null {
  const byHash = new Map<string, ToolDefinition[]>();
  const inherited = new Map<Node | undefined, Offer | undefined>();
  for (const node of nodes) {
    const { observation } = node;
    const own = "offer" in observation ? observation.offer : undefined;
    if (own?.tools && !byHash.has(own.hash)) byHash.set(own.hash, own.tools);
    const passesOn = observation.kind !== "agent" && observation.kind !== "tool";
    if (node.children.length > 0) inherited.set(node, own ?? (passesOn ? inherited.get(node.parent) : undefined));
  }
  return ({ node, report }) => {
    const offer = report.embeddings ? undefined : (report.offer ?? inherited.get(node.parent));
    return (offer && byHash.get(offer.hash)) ?? null;
  };
}
