import { isAnnotation } from "./annotations.ts";
import type { RunFacts } from "./observation.ts";
import type { Node } from "./tree.ts";

/** A gateway or a front end in the same trace is another service, with another release. */
const OF_SERVICE = new Set<string>(["service", "release"]);
/** What a sub-agent declares holds for it alone. */
const OF_AGENT = new Set<string>(["limits", "allowedTools"]);

/** What a run's records say about it. Its agents speak first, and then the rest in order. */
export function runFactsOf(nodes: Node[], spine: Node[]): RunFacts {
  const agents = spine.filter((node) => node.observation.kind === "agent");
  const first = agents[0] ?? spine.find((node) => node.observation.kind !== "frame");
  const facts: Record<string, unknown> = {};
  for (const node of agents.concat(nodes)) {
    const { observation } = node;
    if (isAnnotation(observation)) continue;
    const isOtherService = observation.facts.service !== first?.observation.facts.service;
    const isSubAgent = node.agentNode !== undefined || (observation.kind === "agent" && node !== first);
    for (const key in observation.facts) {
      if (facts[key] !== undefined || (isOtherService && OF_SERVICE.has(key)) || (isSubAgent && OF_AGENT.has(key)))
        continue;
      facts[key] = observation.facts[key as keyof RunFacts];
    }
  }
  return facts;
}
