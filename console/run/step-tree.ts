/** A run's steps as a tree, with each finding on its step. */
import type { FindingDetail, RunDetail, StepDetail } from "../../src/reports/run-detail.ts";

export interface Node {
  step: StepDetail;
  findings: FindingDetail[];
  parent: Node | undefined;
  children: Node[];
  depth: number;
  /** For a model call: it repeats a call that failed, or stands in for another model that did. */
  recovery: "retry" | "fallback" | "";
}

export interface Outline {
  /** Each step before those inside it. */
  nodes: Node[];
  byId: Map<string, Node>;
  /** The width of the time axis. */
  spanMs: number;
}

export function outlineOf({ steps, findings }: RunDetail, openStepId = ""): Outline {
  const byId = new Map<string, Node>();
  for (const step of steps)
    byId.set(step.step_id, { step, findings: [], parent: undefined, children: [], depth: 0, recovery: "" });
  for (const finding of findings) byId.get(finding.step_id)?.findings.push(finding);
  for (const node of byId.values()) byId.get(node.step.parent_step_id)?.children.push(node);

  // A route whose first choice answered at once would only double the rows.
  const isUneventful = ({ step, children, findings }: Node) =>
    step.outcome === "first_choice" && children.length === 1 && findings.length === 0 && step.step_id !== openStepId;

  const nodes: Node[] = [];
  const seen = new Set<Node>();
  const roots = [...byId.values()].filter(({ step }) => !byId.has(step.parent_step_id));
  // Steps whose parents form a ring have no root, and are reached last.
  const pending = [...roots, ...byId.values()].reverse();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (seen.has(node)) continue;
    seen.add(node);
    const isShown = !isUneventful(node);
    if (isShown) nodes.push(node);
    for (const child of node.children.toReversed().filter((each) => !seen.has(each))) {
      child.parent = isShown ? node : node.parent;
      child.depth = node.depth + Number(isShown);
      pending.push(child);
    }
  }
  markRecoveries([...byId.values()]);
  const spanMs = steps.reduce((most, step) => Math.max(most, step.offset_ms + (step.duration_ms ?? 0)), 0);
  return { nodes, byId: new Map(nodes.map((node) => [node.step.step_id, node])), spanMs };
}

/** A call that began before the failed one ended ran beside it, and is no answer to it. */
function markRecoveries(nodes: Node[]): void {
  const latest = new Map<string, StepDetail>();
  for (const node of nodes.filter(({ step }) => step.kind === "model")) {
    const { step } = node;
    const before = latest.get(step.parent_step_id);
    if (before?.outcome === "error" && step.offset_ms + 1 >= before.offset_ms + (before.duration_ms ?? 0))
      node.recovery = before.request_model === step.request_model ? "retry" : "fallback";
    else if ((step.attempt ?? 1) > 1) node.recovery = "retry";
    latest.set(step.parent_step_id, step);
  }
}

export function* ancestorsOf(node: Node | undefined): Generator<Node> {
  for (let above = node?.parent; above; above = above.parent) yield above;
}

/** The rows that are not inside a folded step. */
export function unfolded(nodes: Node[], folded: ReadonlySet<string>): Node[] {
  let hiddenBelow = Number.POSITIVE_INFINITY;
  return nodes.filter(({ depth, step }) => {
    if (depth > hiddenBelow) return false;
    hiddenBelow = folded.has(step.step_id) ? depth : Number.POSITIVE_INFINITY;
    return true;
  });
}

/** The rows whose name, outcome, labels or own content hold the words. */
export function matching(nodes: Node[], words: string): Node[] {
  const sought = words.toLowerCase();
  return nodes.filter(({ step, findings }) => {
    const { input, output, reply } = step.content ?? {};
    const texts = [
      step.name,
      step.kind,
      step.outcome,
      step.error_class,
      step.error_message,
      input,
      output,
      reply?.text,
    ];
    return [...texts, ...findings.map(({ label }) => label)].some((text) => text?.toLowerCase().includes(sought));
  });
}

const BAD_OUTCOMES = ["error", "fail", "exhausted"];

export const hasFailed = (step: StepDetail): boolean => BAD_OUTCOMES.includes(step.outcome);

export const titleOf = (step: StepDetail): string => (step.kind === "model" && step.model) || step.name || step.kind;
