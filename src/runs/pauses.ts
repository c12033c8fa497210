/**
 * Makes one sequence of steps from the records before a pause and those after it. A framework opens a tool's span, stops
 * in it, and opens it again when it resumes. The first span is then the wait for an approval, or no step at all.
 */
import { parseJson } from "../otlp/attributes.ts";
import type { ApprovalDecision, ObservationOf } from "./observation.ts";
import { addChild, byOrder, type Node, type NodeOf, ofKind } from "./tree.ts";
import { sinceLastTurn } from "./turns.ts";

/** Only this many nodes after a pause are searched for what continues it, so that the time stays linear. */
const MAX_LOOKAHEAD = 1000;
/** What the AI SDK, OpenAI Agents, LangChain and Pydantic AI tell the model in place of a refused call's result. */
const DENIAL = /"denied": ?true|execution[ -]denied|was (?:denied|not approved)|user rejected/i;

export const resumptionsOf = ({ observation }: Node): number => observation.joined?.resumptions ?? 0;

const endOf = ({ observation, start }: Node): number => observation.end ?? start;

/** The nodes since the run last resumed. They alone say how it ended. */
export function sinceLastResumption(nodes: Node[]): Node[] {
  const last = nodes.reduce((most, node) => Math.max(most, resumptionsOf(node)), 0);
  return last === 0 ? nodes : nodes.filter((node) => resumptionsOf(node) === last);
}

/** The times between the end of one of a run's traces and the start of the next. */
export function pausesOf(workNodes: Node[]): [from: number, to: number][] {
  const parts: { start: number; end: number }[] = [];
  for (const node of workNodes) {
    if (node.observation.kind === "approval") continue;
    const { start = node.start, end = 0 } = parts[resumptionsOf(node)] ?? {};
    parts[resumptionsOf(node)] = { start, end: Math.max(end, endOf(node)) };
  }
  return parts.flatMap((part, index) => (index > 0 ? [[parts[index - 1]?.end ?? part.start, part.start]] : []));
}

/** `nodes` are those of one run, in order, and are changed in place. */
export function resolvePauses(nodes: Node[]): void {
  if (!nodes.some((node) => node.observation.stopped === "waiting" || resumptionsOf(node) > 0)) return;
  const held = new Set(approvalsOfHeldCalls(nodes));
  for (const node of held) nodes.push(node);
  nodes.sort(byOrder);
  matchUnnamedDecisions(ofKind(nodes, "approval"));

  const decided = new Set(
    ofKind(nodes, "approval").flatMap(({ observation }) =>
      observation.decision === "pending" ? [] : observation.approvalId,
    ),
  );
  const taken = new Set<Node>();
  for (const [index, node] of nodes.entries()) {
    const { observation } = node;
    if (observation.kind === "tool") {
      resolveTool(node as NodeOf<"tool">, whatFollows(nodes, index), taken);
    } else if (observation.kind === "approval" && observation.decision === "pending") {
      if (observation.approvalId === undefined || !decided.has(observation.approvalId))
        resolveApproval(node as NodeOf<"approval">, whatFollows(nodes, index), held.has(node));
    }
  }
  continueThreads(nodes);
}

/** A process that resumes a run may know the answers but not the questions. They go to the open approvals in order. */
function matchUnnamedDecisions(approvals: NodeOf<"approval">[]): void {
  const open = new Map<string, NodeOf<"approval">>();
  const matched = new Set<string>();
  for (const node of approvals) {
    const { approvalId, decision, tool, callId } = node.observation;
    if (approvalId !== undefined) {
      if (decision === "pending") open.set(approvalId, node);
      // The process that paused does not know of the answer, and gives the approval up at the thread's next message.
      else if (matched.has(approvalId)) dropStep(node);
      else open.delete(approvalId);
      continue;
    }
    const [id, pending] = open.entries().next().value ?? [];
    if (!id || !pending || tool || callId || decision === "pending") continue;
    if (resumptionsOf(pending) >= resumptionsOf(node)) continue;
    open.delete(id);
    matched.add(id);
    const asked = pending.observation;
    // A tool that asks by itself runs again to hear the refusal, which must not look like an action without approval.
    const runsAnyway = decision === "refused" && Boolean(asked.callId);
    node.observation = {
      ...node.observation,
      approvalId: id,
      ...(!runsAnyway && { tool: asked.tool, callId: asked.callId }),
    };
  }
}

function approvalsOfHeldCalls(nodes: Node[]): Node[] {
  return nodes.flatMap((holder) => {
    const { version, id, scope, dialect, facts, joined, heldCalls = [] } = holder.observation;
    if (heldCalls.length === 0) return [];
    const start = endOf(holder);
    const order = (nodes.findLast((node) => node.start < start) ?? holder).order + 0.75;
    const shared = { version, parent: id, scope, dialect, facts, joined, start, inferred: true as const };
    const pending: ApprovalDecision = { decision: "pending", decider: "", byPerson: true };
    return heldCalls.map((call, index) =>
      addChild(
        holder,
        { ...shared, ...pending, ...call, kind: "approval", id: `${id}.approval${index}`, name: call.tool },
        order,
      ),
    );
  });
}

/** The tool executions after a node, up to the next model call. */
interface Following {
  tools: NodeOf<"tool">[];
  call: NodeOf<"model"> | undefined;
}

function whatFollows(nodes: Node[], index: number): Following {
  const node = nodes[index] as Node;
  const tools: NodeOf<"tool">[] = [];
  for (let at = index + 1; at < Math.min(nodes.length, index + MAX_LOOKAHEAD); at++) {
    const next = nodes[at] as Node;
    // Some senders round a span's start down to the millisecond.
    if (resumptionsOf(next) === resumptionsOf(node) && next.start < Math.floor(endOf(node))) continue;
    if (next.observation.kind === "model") return { tools, call: next as NodeOf<"model"> };
    if (next.observation.kind === "tool") tools.push(next as NodeOf<"tool">);
  }
  return { tools, call: undefined };
}

type Call = Pick<ObservationOf<"tool">, "tool" | "callId" | "arguments">;

/** Two senders can space and escape the same arguments differently. */
const compact = (json: string): string => JSON.stringify(parseJson(json) ?? json);

function isSameCall(a: Call, b: Call): boolean {
  if (a.callId && b.callId) return a.callId === b.callId;
  if (a.tool !== b.tool) return false;
  if (a.arguments === undefined || b.arguments === undefined) return true;
  return a.arguments === b.arguments || compact(a.arguments) === compact(b.arguments);
}

function dropStep(node: Node): void {
  node.observation = { ...node.observation, kind: "frame", stopped: undefined } as ObservationOf<"frame">;
}

function resolveTool(node: NodeOf<"tool">, { tools, call }: Following, taken: Set<Node>): void {
  const first = node.observation;
  const isPaused = first.stopped === "waiting";
  const repeats = (next: NodeOf<"tool">): boolean => {
    if (taken.has(next) || !isSameCall(first, next.observation)) return false;
    const hasSameId = Boolean(first.callId && next.observation.callId);
    if (resumptionsOf(next) === resumptionsOf(node)) return isPaused && (hasSameId || next.parent !== node.parent);
    // Not every framework marks the span in which it paused.
    return isPaused || hasSameId || (first.result === undefined && !first.error);
  };
  const again = tools.find(repeats);
  if (again) taken.add(again);
  if (first.approval?.decision !== "pending") {
    if (again) dropStep(node);
    return;
  }
  if (!again && call && resumptionsOf(call) === resumptionsOf(node)) {
    node.observation = { ...first, stopped: undefined, approval: undefined };
    return;
  }
  const decision = again ? (again.observation.approval?.decision ?? "approved") : "pending";
  const approval = node as Node as NodeOf<"approval">;
  approval.observation = { ...first, ...first.approval, kind: "approval", stopped: undefined };
  if (!again) resolveApproval(approval, { tools: [], call }, true);
  // The second span has asked for the approval again, and takes over the wait.
  else if (decision === "pending") dropStep(node);
  else decide(approval, decision, again);
  if (again && decision === "refused") dropStep(again);
}

function decide(approval: NodeOf<"approval">, decision: "approved" | "refused", shownBy: Node): void {
  approval.observation = { ...approval.observation, decision, end: Math.max(approval.start, shownBy.start) };
}

/**
 * A framework reports no decision, so what follows must show it. An approval that the application reports is decided
 * this way only by a resumption: within one trace, a tool that runs without its decision has skipped the approval.
 */
function resolveApproval(node: NodeOf<"approval">, { tools, call }: Following, isFrameworks: boolean): void {
  const pending = node.observation;
  const isLater = (next: Node) => isFrameworks || resumptionsOf(next) > resumptionsOf(node);
  const execution = tools.find((tool) => isLater(tool) && isSameCall(pending, tool.observation));
  if (execution) {
    decide(node, execution.observation.approval?.decision === "refused" ? "refused" : "approved", execution);
  } else if (call && isLater(call)) {
    const isDenied = sinceLastTurn(call.observation.input ?? []).some(
      (message) =>
        message.role === "tool" &&
        (!pending.callId || message.callId === pending.callId) &&
        DENIAL.test(message.text.slice(0, 200)),
    );
    if (isDenied) decide(node, "refused", call);
    else if (isFrameworks) dropStep(node);
  }
}

/** A resumed agent has a new span, but its calls continue the conversation that it had before the pause. */
function continueThreads(nodes: Node[]): void {
  const latest = new Map<string, Node>();
  const continued = new Map<string, string>();
  for (const call of ofKind(nodes, "model")) {
    const before = latest.get(call.agent);
    if (before && resumptionsOf(before) < resumptionsOf(call))
      continued.set(call.thread, continued.get(before.thread) ?? before.thread);
    latest.set(call.agent, call);
  }
  for (const node of nodes) if (resumptionsOf(node) > 0) node.thread = continued.get(node.thread) ?? node.thread;
}
