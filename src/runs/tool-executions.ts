/** Finds the tool executions that really happened among the records that report them. */

import { oneHoldsOther, sameSource } from "./duplicates.ts";
import { filled, mergedError } from "./merge.ts";
import type { Observed } from "./observation.ts";
import type { Merged, Node, NodeOf } from "./tree.ts";

export type Execution = Merged<NodeOf<"tool">>;
type Report = Observed<"tool">;

/** A framework puts the MCP server's name in front of a tool's. */
const sameTool = (outer: string, inner: string): boolean =>
  outer === inner || inner === "" || (outer.endsWith(inner) && /[_.:/-]$/.test(outer.slice(0, -inner.length)));

const sameId = (a: Report, b: Report): boolean => Boolean(a.callId) && a.callId === b.callId;
const idsDiffer = (a: Report, b: Report): boolean => Boolean(a.callId && b.callId) && a.callId !== b.callId;

/** `nodes` are those of one run, in order. */
export function executionsOf(nodes: Node[]): Execution[] {
  const executions: Execution[] = [];
  const enclosing = new Map<Node | undefined, Execution | undefined>();
  const latestById = new Map<string | undefined, Execution>();
  const latestByName = new Map<string, Execution>();

  for (const node of nodes) {
    const report = node.observation;
    const outer = enclosing.get(node.parent);
    if (report.kind === "frame") enclosing.set(node, outer);
    if (report.kind !== "tool") continue;

    const wraps = outer && (sameId(outer.report, report) || sameTool(outer.report.tool, report.tool));
    const beside = [latestById.get(report.callId), latestByName.get(report.tool)].find(
      (other) => other && isBeside(other, report),
    );
    let execution = wraps && !idsDiffer(outer.report, report) ? outer : beside;
    if (execution) {
      execution.twins.push(node);
      execution.report = {
        ...filled(execution.report, report),
        error: mergedError(report.error, execution.report.error),
      };
    } else {
      execution = { node: node as NodeOf<"tool">, twins: [], report };
      executions.push(execution);
    }
    if (node.children.length > 0) enclosing.set(node, execution);
    latestByName.set(report.tool, execution);
    if (report.callId) latestById.set(report.callId, execution);
  }
  return executions;
}

function isBeside({ node, twins, report: other }: Execution, report: Report): boolean {
  if (sameSource(node.observation, report) || twins.some((twin) => sameSource(twin.observation, report))) return false;
  return sameId(other, report) || (!idsDiffer(other, report) && oneHoldsOther(other, report));
}
