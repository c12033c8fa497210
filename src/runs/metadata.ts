import { isAnnotation } from "./annotations.ts";
import type { RunMetadata } from "./observation.ts";
import type { Node } from "./tree.ts";

/** These are read only from the agent's own service. A gateway or a front end in the same trace has other values. */
const SERVICE_KEYS = new Set<string>(["service", "release"]);
/** These are read only from the main agent. What a sub-agent declares applies to that sub-agent alone. */
const AGENT_KEYS = new Set<string>(["limits", "allowedTools"]);

/** Merges the metadata of a run's records. The first value wins, and agent spans are read before the other records. */
export function runMetadataOf(nodes: Node[], workNodes: Node[]): RunMetadata {
  const agents = workNodes.filter((node) => node.observation.kind === "agent");
  const first = agents[0] ?? workNodes.find((node) => node.observation.kind !== "frame");
  const metadata: Record<string, unknown> = {};
  for (const node of agents.concat(nodes)) {
    const { observation } = node;
    if (isAnnotation(observation)) continue;
    const isOtherService = observation.facts.service !== first?.observation.facts.service;
    const isSubAgent = node.agentNode !== undefined || (observation.kind === "agent" && node !== first);
    for (const key in observation.facts) {
      if (
        metadata[key] !== undefined ||
        (isOtherService && SERVICE_KEYS.has(key)) ||
        (isSubAgent && AGENT_KEYS.has(key))
      )
        continue;
      metadata[key] = observation.facts[key as keyof RunMetadata];
    }
  }
  return metadata;
}
