import type { Dependency } from "./step.ts";
import { elapsed } from "./step-base.ts";
import type { ToolExecution } from "./tool-executions.ts";
import { byOrder, type Node } from "./tree.ts";

/** Of the servers that a tool called, returns the one that failed, or else the one that took longest. */
export function dependencyOf({ node, duplicates }: ToolExecution): Dependency | undefined {
  if (node.children.length === 0 && duplicates.length === 0) return undefined;
  const byAddress = new Map<string, Dependency & { until: number }>();
  for (const { observation, start } of requestsBelow([node, ...duplicates]).sort(byOrder)) {
    const address = (observation.kind === "frame" && observation.host) || "";
    const { durationMs = 0, until = 0 } = byAddress.get(address) ?? {};
    const end = Math.max(until, observation.end ?? start);
    // Requests that overlap count once.
    const added = Math.max(0, elapsed(Math.max(until, start), end));
    byAddress.set(address, { address, durationMs: durationMs + added, failed: Boolean(observation.error), until: end });
  }
  const [worst] = [...byAddress.values()].sort((a, b) => +b.failed - +a.failed || b.durationMs - a.durationMs);
  return worst && { address: worst.address, durationMs: worst.durationMs, failed: worst.failed };
}

/** The search stops at a request, and at another step: what a server or a sub-agent calls is not the tool's own. */
function requestsBelow(tools: Node[]): Node[] {
  const requests: Node[] = [];
  const stack = tools.flatMap(({ children }) => children);
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (node.observation.kind !== "frame") continue;
    if (node.observation.host) requests.push(node);
    else for (const child of node.children) stack.push(child);
  }
  return requests;
}
