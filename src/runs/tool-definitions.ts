import { shortHash } from "./hash.ts";
import type { ToolDefinition } from "./message.ts";
import type { ModelCall } from "./model-call.ts";
import type { ToolSet } from "./observation.ts";
import type { Step } from "./step.ts";
import type { Node } from "./tree.ts";

/** The hash of the first tool definitions that a model was given, or `""`. */
export function toolsHashOf(steps: Step[]): string {
  for (const step of steps) {
    if (step.kind === "model" && step.tools?.length) return shortHash(JSON.stringify(step.tools), 12);
  }
  return "";
}

/** Returns a function that gives a call's tool definitions: its own, or else those of the agent that made the call. */
export function toolDefinitionsOf(nodes: Node[]): (call: ModelCall) => ToolDefinition[] | null {
  const byHash = new Map<string, ToolDefinition[]>();
  const inherited = new Map<Node | undefined, ToolSet | undefined>();
  for (const node of nodes) {
    const { observation } = node;
    const own = "offer" in observation ? observation.offer : undefined;
    if (own?.tools && !byHash.has(own.hash)) byHash.set(own.hash, own.tools);
    const inheritsTools = observation.kind !== "agent" && observation.kind !== "tool";
    if (node.children.length > 0) inherited.set(node, own ?? (inheritsTools ? inherited.get(node.parent) : undefined));
  }
  return ({ node, report }) => {
    const toolSet = report.embeddings ? undefined : (report.offer ?? inherited.get(node.parent));
    return (toolSet && byHash.get(toolSet.hash)) ?? null;
  };
}
