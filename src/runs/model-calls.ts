/** Finds the distinct model calls of a run. Several nested spans, sibling spans or log events may report one call. */

import { mergeContinuations } from "./continuations.ts";
import { mergeDuplicates } from "./duplicates.ts";
import { groupBy } from "./group-by.ts";
import { mergeErrors, withDefaults } from "./merge.ts";
import { type CallReport, type ModelCall, mergeCallReports, type PartialReport } from "./model-call.ts";
import { isNextInStream, withoutRunningTotals } from "./running-totals.ts";
import { byOrder, type Node, type NodeOf, ofKind } from "./tree.ts";

/** `nodes` are those of one run, in order. */
export function modelCallsOf(nodes: Node[]): ModelCall[] {
  const models = ofKind(nodes, "model").filter((node) => !isDetailsEvent(node));
  const outerOf = enclosingCalls(nodes);
  const innersOf = groupBy(models, (node) => outerOf.get(node));
  const lastIn = new Map<Node | undefined, Node>();
  for (const node of models) lastIn.set(node.parent, node);
  const corrected = withoutRunningTotals(nodes);
  const ownReport = (node: NodeOf<"model">) =>
    withEvents(node, corrected?.get(node) ?? node.observation, lastIn.get(node.parent) === node);
  /** The reports of inner calls, after the fields of their outer span were merged in. */
  const enriched = new Map<Node, CallReport>();

  const calls: ModelCall[] = [];
  for (const node of models) {
    const report = enriched.get(node) ?? ownReport(node);
    const inners = innersOf.get(node) ?? [];
    const last = inners.at(-1);
    if (!last) {
      calls.push({ node, duplicates: [], report });
      continue;
    }
    // If the outer call succeeded and every inner one failed, the successful attempt has no span of its own.
    const isOwnAttempt = isAnswered(report) && inners.every((inner) => inner.observation.error);
    if (isOwnAttempt) calls.push(finalAttempt(node, report, last));

    for (const [inner, inherited] of inheritedReports(report, inners, isOwnAttempt)) {
      enriched.set(inner, mergeCallReports(ownReport(inner), inherited));
    }
  }
  return mergeDuplicates(mergeContinuations(calls.sort((a, b) => byOrder(a.node, b.node))));
}

/** What each inner call inherits from an outer span: all get the request, and the last also gets the outcome. */
function inheritedReports(
  outer: CallReport,
  inners: NodeOf<"model">[],
  keepsOutcome: boolean,
): [NodeOf<"model">, PartialReport][] {
  const { provider, gateway, requestModel, input, inputBytes, partial, unordered, offer, wantsJson } = outer;
  const isRetried = inners.slice(0, -1).every(({ observation }) => observation.error);
  const hasOwnUsage = inners.some(({ observation }) => observation.usage);

  return inners.map((inner, index) => {
    const request = { provider, gateway, requestModel, offer, wantsJson };
    const fields = isRetried || index === 0 ? { ...request, input, inputBytes, partial, unordered } : request;
    if (index < inners.length - 1 || keepsOutcome) return [inner, fields];
    if (isRetried) return [inner, outer];
    // The outer span covers a whole loop of calls, so its outcome is not that of the last call.
    return [inner, { ...fields, usage: hasOwnUsage ? undefined : outer.usage }];
  });
}

const isAnswered = (report: CallReport): boolean =>
  !report.error && !report.stopped && (report.usage !== undefined || report.output !== undefined);

/** The successful attempt of an outer call, which starts when its last failed inner attempt ends. */
function finalAttempt(outer: NodeOf<"model">, report: CallReport, last: Node): ModelCall {
  const start = Math.min(last.observation.end ?? last.start, report.end ?? Infinity);
  return { node: { ...outer, start, order: last.order + 0.5 }, duplicates: [], report: { ...report, start } };
}

/** Whether a log event only adds details to the model span that it was written in. */
function isDetailsEvent({ observation: event, parent }: Node): boolean {
  const span = parent?.observation;
  if (!event.log || event.kind !== "model" || span?.kind !== "model") return false;
  return !event.responseId || !span.responseId || event.responseId === span.responseId;
}

/**
 * Maps each node to the model span around it. A tool span in between breaks the link, because a model call that a tool
 * makes is a separate call.
 */
function enclosingCalls(nodes: Node[]): Map<Node, Node> {
  const outerOf = new Map<Node, Node>();
  for (const node of nodes) {
    const { parent, observation } = node;
    if (parent?.runId !== node.runId) continue;
    const { kind } = parent.observation;
    const outer = kind === "model" ? parent : kind === "tool" ? undefined : outerOf.get(parent);
    const isOtherOperation =
      observation.kind === "model" &&
      outer?.observation.kind === "model" &&
      observation.embeddings !== outer.observation.embeddings;
    if (outer && !isOtherOperation && !observation.log && !isNextInStream(outer, node)) outerOf.set(node, outer);
  }
  return outerOf;
}

/** Completes a call's report from the log records written in its span, and from a reply on its parent span. */
function withEvents(node: NodeOf<"model">, own: CallReport, isLastInParent: boolean): CallReport {
  const container = node.parent?.observation;
  let report = own;
  if (isLastInParent && container?.kind === "frame" && container.reply && !report.error) {
    report = withDefaults(report, { output: container.reply });
  }
  if (node.children.length === 0) return report;

  for (const child of node.children) {
    const { observation } = child;
    if (observation.kind === "model" && isDetailsEvent(child)) report = mergeCallReports(report, observation);
    else if (observation.log && observation.error && report.error) {
      report = { ...report, error: mergeErrors(report.error, observation.error) };
    }
  }
  const events = ofKind(node.children, "message").map(({ observation }) => observation);
  const inputs = events.filter(({ side }) => side === "input");
  const choice = events.find(({ side }) => side === "output");
  const output = choice?.messages.find((message) => message.role === "assistant");
  if (inputs.length === 0 || report.input) return withDefaults(report, { output, finish: choice?.finish });

  const input = inputs.flatMap(({ messages }) => messages);
  const unordered = new Set(inputs.map(({ start }) => start)).size < inputs.length || undefined;
  return withDefaults(report, { input, unordered, output, finish: choice?.finish });
}
