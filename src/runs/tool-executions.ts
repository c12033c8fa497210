/** Finds the distinct tool executions of a run. Several nested spans, sibling spans or log events may report one. */

import { oneContainsOther, sameSource } from "./duplicates.ts";
import { mergeErrors, withDefaults } from "./merge.ts";
import type { ObservationOf } from "./observation.ts";
import type { Merged, Node, NodeOf } from "./tree.ts";

export type ToolExecution = Merged<NodeOf<"tool">>;
type Report = ObservationOf<"tool">;

/** A framework may put the MCP server's name in front of the tool's name. */
const sameTool = (outer: string, inner: string): boolean =>
  outer === inner || inner === "" || (outer.endsWith(inner) && /[_.:/-]$/.test(outer.slice(0, -inner.length)));

const sameId = (a: Report, b: Report): boolean => Boolean(a.callId) && a.callId === b.callId;
const idsDiffer = (a: Report, b: Report): boolean => Boolean(a.callId && b.callId) && a.callId !== b.callId;

/** `nodes` are those of one run, in order. */
export function toolExecutionsOf(nodes: Node[]): ToolExecution[] {
  const executions: ToolExecution[] = [];
  const enclosing = new Map<Node | undefined, ToolExecution | undefined>();
  const latestById = new Map<string | undefined, ToolExecution>();
  const latestByName = new Map<string, ToolExecution>();

  for (const node of nodes) {
    const report = node.observation;
    const outer = enclosing.get(node.parent);
    if (report.kind === "frame") enclosing.set(node, outer);
    if (report.kind !== "tool") continue;

    const wraps = outer && (sameId(outer.report, report) || sameTool(outer.report.tool, report.tool));
    const sibling = [latestById.get(report.callId), latestByName.get(report.tool)].find(
      (other) => other && isSiblingDuplicate(other, report),
    );
    let execution = wraps && !idsDiffer(outer.report, report) ? outer : sibling;
    if (execution) {
      execution.duplicates.push(node);
      execution.report = {
        ...withDefaults(execution.report, report),
        error: mergeErrors(report.error, execution.report.error),
      };
    } else {
      execution = { node: node as NodeOf<"tool">, duplicates: [], report };
      executions.push(execution);
    }
    if (node.children.length > 0) enclosing.set(node, execution);
    latestByName.set(report.tool, execution);
    if (report.callId) latestById.set(report.callId, execution);
  }
  return executions;
}

function isSiblingDuplicate({ node, duplicates, report: other }: ToolExecution, report: Report): boolean {
  if (report.continues) return sameId(other, report);
  if (sameSource(node.observation, report) || duplicates.some((duplicate) => sameSource(duplicate.observation, report)))
    return false;
  return sameId(other, report) || (!idsDiffer(other, report) && oneContainsOther(other, report));
}
