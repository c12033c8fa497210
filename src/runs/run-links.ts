/**
 * Works out the keys by which a run finds its other parts in other traces: a paused run its resumption, and a gateway's
 * report of a call the run that made the call. `src/store/trace-links.ts` looks for equal keys among the stored runs.
 */
import type { Join } from "./observation.ts";
import type { Run, RunLinks } from "./run.ts";
import type { ModelStep, Step } from "./step.ts";
import type { Node } from "./tree.ts";
import { sinceLastTurn } from "./turns.ts";

export const MAX_PAUSE_DAYS = 30;
/** How far the clocks of a gateway and its caller may differ. A cache can return one response id for hours. */
export const MAX_CLOCK_SKEW_MS = 300_000;
const MAX_KEYS = 32;
/** Some models number their calls, as in `call_1`, so that many runs have the same id. */
const COUNTER = /(?:^|[_:.-])\d{1,3}$/;
/** These pause without a sign, or with none unless content is captured. Only a resumption shows that they had paused. */
const SILENTLY_PAUSING = ["vercel", "adk"];

export const runKey = ({ id }: Run): string => `run:${id}`;
/** A run that only may have paused seeks this key, which a run with the same id has if it begins at a tool call. */
const continuationKey = ({ id }: Run): string => `continuation:${id}`;
export const conversationKey = ({ service, agent, conversationId }: Run): string =>
  `conversation:${service}\n${agent}\n${conversationId}`;
export const responseKey = (responseId: string): string => `response:${responseId}`;

/** Whether the run begins with a tool call, its approval or its result, and so goes on from where another stopped. */
export function beginsAtToolCall({ steps }: Run): boolean {
  const first = steps.find(({ kind }) => kind === "model" || kind === "tool" || kind === "approval");
  return first?.kind === "model" ? first.input?.at(-1)?.role === "tool" : first !== undefined;
}

const keyOf = (kind: string, id: string | undefined): string[] => (id && !COUNTER.test(id) ? [`${kind}:${id}`] : []);

function keysOfNode({ observation }: Node): string[] {
  if (observation.kind === "tool") return keyOf("call", observation.callId);
  if (observation.kind !== "approval") return [];
  return [...keyOf("call", observation.callId), ...keyOf("approval", observation.approvalId)];
}

/** `nodes` are the run's, in order. */
export function linksOf(run: Run, nodes: Node[]): RunLinks | undefined {
  const firstCall = run.steps.find((step) => step.kind === "model");
  const joins = new Set<Join>();
  for (const { observation } of nodes) if (observation.joined) joins.add(observation.joined);
  const sought = soughtBy(run, nodes, firstCall, [...joins]);
  const carried = carriedBy(nodes, firstCall);
  if (run.id !== run.traceId && beginsAtToolCall(run)) carried.push(continuationKey(run));
  if (!sought && carried.length === 0 && joins.size === 0) return undefined;
  const joined = Array.from(joins, ({ traceId, runId }) => ({ traceId, runId }));
  return { seeks: "", keys: [], ...sought, carried, joined };
}

function carriedBy(nodes: Node[], firstCall: ModelStep | undefined): string[] {
  const keys: string[] = [];
  for (const node of nodes) {
    if (node.observation.kind === "model" || keys.length >= MAX_KEYS) break;
    keys.push(...keysOfNode(node));
  }
  for (const message of sinceLastTurn(firstCall?.input ?? []).slice(0, MAX_KEYS)) {
    if (message.role === "tool") keys.push(...keyOf("call", message.callId));
  }
  return keys;
}

function soughtBy(
  run: Run,
  nodes: Node[],
  firstCall: ModelStep | undefined,
  joins: Join[],
): Pick<RunLinks, "seeks" | "keys"> | undefined {
  const responseId = firstCall?.gateway && joins.length === 0 ? onlyGatewayResponse(run.steps) : undefined;
  if (responseId) return { seeks: "caller", keys: [responseKey(responseId)] };

  const identity = () => (run.conversationId ? [runKey(run), conversationKey(run)] : [runKey(run)]);
  if (run.ending === "waiting") return { seeks: "resumption", keys: [...identity(), ...openCalls(run.steps, nodes)] };
  const keys = run.ending === "normal" ? keysOfSilentPause(run, nodes) : [];
  if (keys.length > 0) return { seeks: "resumption", keys };
  return joins.some(({ resumptions }) => resumptions > 0) ? { seeks: "missing_part", keys: identity() } : undefined;
}

/** The response id of a run that is only one request to a gateway, with any attempts that failed before it. */
function onlyGatewayResponse(steps: Step[]): string | undefined {
  const ids: string[] = [];
  for (const step of steps) {
    if (step.kind === "agent" || (step.kind === "model" && !step.gateway)) return undefined;
    if (step.kind === "model" && step.responseId) ids.push(step.responseId);
  }
  return ids.length === 1 ? ids[0] : undefined;
}

/** A framework's span can have another id for a call than the model gave it, so both count. */
function openCalls(steps: Step[], nodes: Node[]): string[] {
  const unfinished = steps.flatMap((step) =>
    step.kind === "tool" && step.result === null && !step.error ? keyOf("call", step.callId) : [],
  );
  const lastCall = nodes.findLastIndex(({ observation }) => observation.kind === "model");
  return [...new Set([...unfinished, ...nodes.slice(lastCall + 1).flatMap(keysOfNode)])].slice(-MAX_KEYS);
}

/** A run that stops at a tool call may have paused. It ends as `normal` unless another run takes that call up. */
function keysOfSilentPause(run: Run, nodes: Node[]): string[] {
  const last = run.steps.findLast(({ kind }) => kind === "model" || kind === "tool");
  if (last?.kind !== "tool" && !(last?.kind === "model" && last.finishReason === "tool_call")) return [];
  const isOpen = last.kind === "model" || (last.result === null && !last.error);
  const declared = isOpen && run.id !== run.traceId ? [continuationKey(run)] : [];
  const isFramework = run.steps[0]?.kind === "agent" && run.dialects.some((name) => SILENTLY_PAUSING.includes(name));
  return isFramework && (isOpen || run.dialects.includes("adk"))
    ? [...declared, ...openCalls(run.steps, nodes)]
    : declared;
}
