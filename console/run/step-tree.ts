/** A run's steps as a tree, with each finding on its step. */
import type { Finding, RunDetail } from "../../collector/api/schemas/runs.ts";
import type { OtherSpan } from "../../collector/api/schemas/spans.ts";
import type { Message, Step } from "../../collector/api/schemas/steps.ts";
import { speakerOf } from "../../src/output/steps.ts";
import { unescapeJson } from "../../src/search/json-escapes.ts";

export interface StepNode {
  step: Step;
  /** Set if the row is a span that is no step. `step` then holds what the waterfall draws. */
  span?: OtherSpan;
  findings: Finding[];
  parent: StepNode | undefined;
  children: StepNode[];
  depth: number;
  /** Set on a model call that follows a failed one: `retry` for the same model, `fallback` for another. */
  recovery: "retry" | "fallback" | "";
  /** Set on the last step of a transcript: the messages that no step holds. */
  closingMessages?: Message[];
}

export interface StepTree {
  /** In depth-first order. */
  nodes: StepNode[];
  byId: Map<string, StepNode>;
  /** The length of the time axis. A check that came after the run lies beyond it. */
  totalMs: number;
}

/** Only the fields that the tree and the waterfall read are filled in. */
const asStep = (span: OtherSpan): Step =>
  ({
    step_id: span.span_id,
    parent_step_id: span.parent_span_id || span.step_id,
    kind: "other",
    name: span.name,
    offset_ms: span.offset_ms,
    duration_ms: span.duration_ms,
    outcome: span.failed ? "error" : "ok",
    error_message: span.error,
    cost_usd: null,
    content: { input: span.summary },
  }) as Step;

export function buildStepTree(
  { steps, findings, dismissed_findings, closing_messages }: RunDetail,
  selectedStepId = "",
  spans: OtherSpan[] = [],
): StepTree {
  const rows = [...spans.map((span) => ({ step: asStep(span), span })), ...steps.map((step) => ({ step }))];
  if (spans.length > 0) rows.sort((a, b) => a.step.offset_ms - b.step.offset_ms);
  const byId = new Map<string, StepNode>();
  for (const row of rows)
    byId.set(row.step.step_id, { ...row, findings: [], parent: undefined, children: [], depth: 0, recovery: "" });
  const last = byId.get(steps.at(-1)?.step_id ?? "");
  if (last) last.closingMessages = closing_messages;
  // The order does not depend on the reviews, so that a finding stays in its place when it is marked.
  const all = [...findings, ...dismissed_findings].sort((a, b) => a.label.localeCompare(b.label));
  for (const finding of all) byId.get(finding.step_id)?.findings.push(finding);
  for (const node of byId.values()) byId.get(node.step.parent_step_id)?.children.push(node);

  // A route whose first model answered adds a row and no information, so it is hidden.
  const isTrivialRoute = ({ step, children, findings }: StepNode) =>
    step.outcome === "first_choice" &&
    children.length === 1 &&
    findings.length === 0 &&
    step.step_id !== selectedStepId;

  const nodes: StepNode[] = [];
  const seen = new Set<StepNode>();
  const roots = [...byId.values()].filter(({ step }) => !byId.has(step.parent_step_id));
  // Steps whose parents form a cycle have no root, so every step is queued after the roots.
  const pending = [...roots, ...byId.values()].reverse();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (seen.has(node)) continue;
    seen.add(node);
    const isShown = !isTrivialRoute(node);
    if (isShown) nodes.push(node);
    for (const child of node.children.toReversed().filter((each) => !seen.has(each))) {
      child.parent = isShown ? node : node.parent;
      child.depth = node.depth + Number(isShown);
      pending.push(child);
    }
  }
  markRecoveries([...byId.values()]);
  // A span above the agent can last far longer than the run, as a batch job's does, and a check can come days later.
  const work = steps.filter(({ kind }) => kind !== "check");
  const workIds = new Set(work.map(({ step_id }) => step_id));
  const timed = [...work, ...spans.filter((span) => workIds.has(span.step_id))];
  const totalMs = timed.reduce((most, step) => Math.max(most, step.offset_ms + (step.duration_ms ?? 0)), 0);
  return { nodes, byId: new Map(nodes.map((node) => [node.step.step_id, node])), totalMs };
}

/** A call that began before the failed one ended ran in parallel, so it is not a retry or a fallback. */
function markRecoveries(nodes: StepNode[]): void {
  const latest = new Map<string, Step>();
  for (const node of nodes.filter(({ step }) => step.kind === "model")) {
    const { step } = node;
    const before = latest.get(step.parent_step_id);
    if (before?.outcome === "error" && step.offset_ms + 1 >= before.offset_ms + (before.duration_ms ?? 0))
      node.recovery = before.request_model === step.request_model ? "retry" : "fallback";
    else if ((step.attempt ?? 1) > 1) node.recovery = "retry";
    latest.set(step.parent_step_id, step);
  }
}

export function* ancestorsOf(node: StepNode | undefined): Generator<StepNode> {
  for (let above = node?.parent; above; above = above.parent) yield above;
}

/** The rows that are not inside a collapsed step. */
export function expandedRows(nodes: StepNode[], collapsed: ReadonlySet<string>): StepNode[] {
  let hiddenBelow = Number.POSITIVE_INFINITY;
  return nodes.filter(({ depth, step }) => {
    if (depth > hiddenBelow) return false;
    hiddenBelow = collapsed.has(step.step_id) ? depth : Number.POSITIVE_INFINITY;
    return true;
  });
}

export const textsOf = (message: Message): string[] =>
  message.role === "assistant" ? [message.text, message.reasoning ?? "", message.refusal ?? ""] : [message.text];

/** The rows whose name, outcome, labels or own content contain the text. A tool's result belongs to the tool's row. */
export function searchSteps(nodes: StepNode[], words: string): StepNode[] {
  const sought = words.toLowerCase();
  const matches = (text: string | null | undefined) =>
    text && (text.toLowerCase().includes(sought) || unescapeJson(text).toLowerCase().includes(sought));
  return nodes.filter(({ step, findings, closingMessages = [] }) => {
    const { input, output, explanation, messages, reply } = step.content ?? {};
    const said = [...(messages ?? []), ...(reply ? [reply] : []), ...closingMessages].filter(
      ({ role }) => role !== "tool",
    );
    const facts = [step.name, titleOf(step), step.kind, step.outcome, step.error_class, step.error_message];
    return [...facts, ...findings.map(({ label }) => label), input, output, explanation, ...said.flatMap(textsOf)].some(
      matches,
    );
  });
}

/** The step and all the steps below it. */
export function stepsFrom(top: StepNode): Step[] {
  const nodes = new Set([top]);
  for (const { children } of nodes) for (const child of children) nodes.add(child);
  return [...nodes].map(({ step }) => step);
}

const BAD_OUTCOMES = ["error", "fail", "exhausted"];

export const hasFailed = (step: Step): boolean => BAD_OUTCOMES.includes(step.outcome);

export const titleOf = (step: Step): string =>
  speakerOf(step) || (step.kind === "model" && step.model) || step.name || step.kind;
