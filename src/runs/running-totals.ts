/** Some emitters report, on each call of a tool loop, the usage of the loop so far. This gives each call its own. */
import { groupBy } from "./group-by.ts";
import type { CallReport } from "./model-call.ts";
import { finishReasonOf } from "./normalize.ts";
import type { TokenCounts } from "./observation.ts";
import type { Node } from "./tree.ts";

const reportsTotal = ({ observation }: Node): boolean =>
  observation.kind === "model" && observation.runningTotal === true;

/** In a streamed loop, each call's span is inside that of the call before. They are separate calls all the same. */
export const isNextInStream = (outer: Node, inner: Node): boolean => reportsTotal(outer) && reportsTotal(inner);

/** Returns the corrected reports of a run's model spans, by node. `nodes` are those of one run, in order. */
export function withoutRunningTotals(nodes: Node[]): Map<Node, CallReport> | undefined {
  if (!nodes.some(reportsTotal)) return undefined;
  const corrected = new Map<Node, CallReport>();
  for (const siblings of groupBy(nodes, ({ observation }) => observation.parent).values()) {
    let previous: { total: CallReport; own: CallReport } | undefined;
    let tools: boolean[] = [];
    for (const node of siblings) {
      const { observation: report } = node;
      if (report.kind === "tool") tools.push(report.runningTotal === true);
      if (report.kind !== "model" || !report.runningTotal) continue;

      const ranTools =
        tools.length > 0 ? tools.every(Boolean) : finishReasonOf(previous?.total.finish ?? "") === "tool_call";
      const rest = previous && ranTools ? difference(report.usage, previous.total.usage) : undefined;
      // Directly below the emitter's own span, the loop is the emitter's. Elsewhere it may be the application's, whose
      // calls have no totals. Each call repeats the input of the one before, so a total has at least that much more.
      const isOwnLoop = node.parent?.observation.dialect === report.dialect;
      const isTotal = rest && (isOwnLoop || (rest.input ?? 0) >= (previous?.own.usage?.input ?? 0));
      const own = isTotal ? { ...report, usage: rest.input ? rest : undefined } : report;
      corrected.set(node, node.children.some(reportsTotal) ? withoutLaterCalls(report, node) : own);
      previous = { total: report, own };
      tools = [];
    }
  }
  return corrected;
}

/** Undefined if a count has fallen, which a running total cannot do. */
function difference(total: TokenCounts | undefined, before: TokenCounts | undefined): TokenCounts | undefined {
  if (!total || !before) return undefined;
  const rest: TokenCounts = {};
  for (const key of Object.keys(total) as (keyof TokenCounts)[]) {
    const count = total[key];
    if (count === undefined) continue;
    rest[key] = count - (before[key] ?? 0);
    if (count < (before[key] ?? 0)) return undefined;
  }
  return rest;
}

/**
 * The outer span of a streamed loop lasts to the loop's end and has the outcome of its last call. The call's own usage
 * is not reported, and stays in the last call's total.
 */
function withoutLaterCalls(report: CallReport, { children }: Node): CallReport {
  const next = children.find((child) => child.observation.kind === "tool" || reportsTotal(child));
  const isCountedLater = children.some(({ observation }) => observation.kind === "model" && observation.usage);
  return {
    ...report,
    end: next?.start ?? report.end,
    usage: isCountedLater ? undefined : report.usage,
    finish: "tool_calls",
    responseId: undefined,
    error: undefined,
  };
}
