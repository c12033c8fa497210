/** A client may retry within one model span. This gives each such attempt a node, so that it becomes a step. */
import type { ErrorReport } from "../contract/error-classes.ts";
import type { ObservationOf } from "./observation.ts";
import { addChild, byOrder, type Node, type NodeOf } from "./tree.ts";

/** The error of an attempt of which the sender says only that another followed it. */
export const UNEXPLAINED_RETRY: ErrorReport = { type: "retried", message: "", status: null };

/** `nodes` are those of one run, in order, and are changed in place. */
export function addAttempts(nodes: Node[]): void {
  const added: Node[] = [];
  for (const node of nodes) {
    const { observation, children } = node;
    if (observation.kind !== "model" || observation.stopped) continue;
    const call = node as NodeOf<"model">;
    if (observation.attemptStarts) added.push(...listedAttempts(call, observation.attemptStarts));
    else if (children.length > 1) turnRequestsIntoAttempts(call);
  }
  if (added.length === 0) return;
  for (const node of added) nodes.push(node);
  nodes.sort(byOrder);
}

function attemptOf({ observation: call }: NodeOf<"model">, index: number) {
  const { scope, dialect, embeddings, requestModel = call.model } = call;
  return { kind: "model" as const, scope, dialect, embeddings, requestModel, attempt: index + 1 };
}

/** An attempt lasts until the next one begins. The span itself stands for a last attempt that succeeded. */
function listedAttempts(call: NodeOf<"model">, starts: number[]): Node[] {
  const { version, id, name, facts, end, error } = call.observation;
  return (error ? starts : starts.slice(0, -1)).map((start, index) => {
    const attempt: ObservationOf<"model"> = {
      ...attemptOf(call, index),
      version,
      id: `${id}.attempt${index + 1}`,
      parent: id,
      inferred: true,
      name,
      facts,
      start,
      end: starts[index + 1] ?? end,
      error: index + 1 < starts.length ? UNEXPLAINED_RETRY : error,
    };
    return addChild(call, attempt, call.order + (index + 1) / (4 * starts.length));
  });
}

const holdsCall = ({ observation, children }: Node): boolean => observation.kind === "model" || children.length > 0;

/**
 * HTTP spans below a model span are its attempts if each but the last failed. Requests to another server, such as one
 * for a token, are not attempts. If anything below reports a model call itself, that is the better record.
 */
function turnRequestsIntoAttempts(call: NodeOf<"model">): void {
  const { error, usage, output } = call.observation;
  const hostOf = ({ observation }: Node) => (observation.kind === "frame" ? observation.host : undefined);
  const last = call.children.findLast(hostOf);
  if (!last || !(error ?? usage ?? output) || call.children.some(holdsCall)) return;
  const requests = call.children.filter(
    (child) => hostOf(child) === hostOf(last) && child.observation.name === last.observation.name,
  );
  const retried = requests.slice(0, -1);
  if (retried.length === 0 || !retried.every(({ observation }) => observation.error)) return;
  for (const [index, request] of (error ? requests : retried).entries()) {
    request.observation = { ...(request.observation as ObservationOf<"frame">), ...attemptOf(call, index) };
  }
  call.observation = { ...call.observation, attempt: requests.length };
}
