/** Finds the model calls that really happened among the records that report them. */

import { mergeContinuations } from "./continuations.ts";
import { mergeDuplicates } from "./duplicates.ts";
import { groupBy } from "./group-by.ts";
import { filled, mergedError } from "./merge.ts";
import { type Call, type CallReport, mergedCall, type Share } from "./model-call.ts";
import { byOrder, type Node, type NodeOf, ofKind } from "./tree.ts";

/** `nodes` are those of one run, in order. */
export function callsOf(nodes: Node[]): Call[] {
  const models = ofKind(nodes, "model").filter((node) => !isDetailOfSpan(node));
  const outerOf = enclosingCalls(nodes);
  const innersOf = groupBy(models, (node) => outerOf.get(node));
  const lastIn = new Map<Node | undefined, Node>();
  for (const node of models) lastIn.set(node.parent, node);
  const ownReport = (node: NodeOf<"model">) => withEvents(node, lastIn.get(node.parent) === node);
  /** The reports that an outer span has added to. */
  const enriched = new Map<Node, CallReport>();

  const calls: Call[] = [];
  for (const node of models) {
    const report = enriched.get(node) ?? ownReport(node);
    const inners = innersOf.get(node) ?? [];
    const last = inners.at(-1);
    if (!last) {
      calls.push({ node, twins: [], report });
      continue;
    }
    // The attempt that worked left no record of its own.
    const isOwnAttempt = isAnswered(report) && inners.every((inner) => inner.observation.error);
    if (isOwnAttempt) calls.push(afterAttempts(node, report, last));

    for (const [inner, share] of sharesOf(report, inners, isOwnAttempt)) {
      enriched.set(inner, mergedCall(ownReport(inner), share));
    }
  }
  return mergeDuplicates(mergeContinuations(calls.sort((a, b) => byOrder(a.node, b.node))));
}

/** What an outer span adds to each call inside it: the request to all, and the outcome to the last. */
function sharesOf(outer: CallReport, inners: NodeOf<"model">[], keepsOutcome: boolean): [NodeOf<"model">, Share][] {
  const { provider, gateway, requestModel, input, inputBytes, partial, unordered, offer, wantsJson } = outer;
  const isRetried = inners.slice(0, -1).every(({ observation }) => observation.error);
  const hasOwnUsage = inners.some(({ observation }) => observation.usage);

  return inners.map((inner, index) => {
    const request = { provider, gateway, requestModel, offer, wantsJson };
    const given = isRetried || index === 0 ? { ...request, input, inputBytes, partial, unordered } : request;
    if (index < inners.length - 1 || keepsOutcome) return [inner, given];
    if (isRetried) return [inner, outer];
    // The outer span sums up a whole loop of calls.
    return [inner, { ...given, usage: hasOwnUsage ? undefined : outer.usage }];
  });
}

const isAnswered = (report: CallReport): boolean =>
  !report.error && !report.stopped && (report.usage !== undefined || report.output !== undefined);

function afterAttempts(outer: NodeOf<"model">, report: CallReport, last: Node): Call {
  const start = Math.min(last.observation.end ?? last.start, report.end ?? Infinity);
  return { node: { ...outer, start, order: last.order + 0.5 }, twins: [], report: { ...report, start } };
}

function isDetailOfSpan({ observation: event, parent }: Node): boolean {
  const span = parent?.observation;
  if (!event.log || event.kind !== "model" || span?.kind !== "model") return false;
  return !event.responseId || !span.responseId || event.responseId === span.responseId;
}

/** A tool in between makes a call of its own: the outer one is not just its wrapper. */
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
    if (outer && !isOtherOperation && !observation.log) outerOf.set(node, outer);
  }
  return outerOf;
}

/** Adds what the log records written in a span, and the frame around it, say about its call. */
function withEvents(node: NodeOf<"model">, isLastInFrame: boolean): CallReport {
  const frame = node.parent?.observation;
  let report = node.observation;
  if (isLastInFrame && frame?.kind === "frame" && frame.reply && !report.error) {
    report = filled(report, { output: frame.reply });
  }
  if (node.children.length === 0) return report;

  for (const child of node.children) {
    const { observation } = child;
    if (observation.kind === "model" && isDetailOfSpan(child)) report = mergedCall(report, observation);
    else if (observation.log && observation.error && report.error) {
      report = { ...report, error: mergedError(report.error, observation.error) };
    }
  }
  const events = ofKind(node.children, "message").map(({ observation }) => observation);
  const inputs = events.filter(({ side }) => side === "input");
  const choice = events.find(({ side }) => side === "output");
  const output = choice?.messages.find((message) => message.role === "assistant");
  if (inputs.length === 0 || report.input) return filled(report, { output, finish: choice?.finish });

  const input = inputs.flatMap(({ messages }) => messages);
  const unordered = new Set(inputs.map(({ start }) => start)).size < inputs.length || undefined;
  return filled(report, { input, unordered, output, finish: choice?.finish });
}
