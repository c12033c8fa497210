import { effectByName } from "../detectors/context/tool-effect.ts";
import { isListed, type Policy, rulesFor } from "../detectors/policy.ts";

export interface ToolUse {
  agent: string;
  tool: string;
  /** As the sender declared it, or `""`. */
  effect: string;
}

/**
 * Says why a tool counts as a write: the policy or the sender declared it, or its name suggests it. Null means it is
 * not one.
 */
export function writeBasis({ agent, tool, effect }: ToolUse, policy: Policy): "declared" | "name" | null {
  const { tools } = rulesFor(policy, agent);
  if (isListed(tool, tools.write)) return "declared";
  if (isListed(tool, tools.read)) return null;
  if (effect !== "") return effect === "write" ? "declared" : null;
  return effectByName(tool) === "write" ? "name" : null;
}
