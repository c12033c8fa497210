/** Works out whether a run has ended, how it ended, and what its final answer was. */
import { SDK_SCOPE } from "../contract/attributes.ts";
import type { ErrorReport } from "../contract/error-classes.ts";
import { isAnnotation } from "./annotations.ts";
import { withExceptionOf } from "./exceptions.ts";
import type { Ending } from "./run.ts";
import type { ModelStep, Step, ToolStep } from "./step.ts";
import type { Node } from "./tree.ts";

export interface RunEnd {
  ending: Ending;
  error: ErrorReport | null;
  hasRoot: boolean;
  answer: string | null;
}

/**
 * A root is a span with no parent, a span that opens a declared run, or a span that has the same remote parent as the
 * run's first span. Any other span with a remote parent belongs to a service that the agent called, and the agent's own
 * spans have yet to arrive.
 */
function isRoot(node: Node, first: Node | undefined): boolean {
  const { observation, parent, runId } = node;
  if (observation.log || observation.inferred || isAnnotation(observation) || observation.kind === "approval")
    return false;
  if (parent) return parent.runId !== runId;
  const opensRun = observation.opensRun && (observation.kind === "agent" || observation.kind === "frame");
  // The SDK marks the last span of a loop this way when the application's own span goes to another backend.
  const isTop =
    observation.parent === first?.observation.parent ||
    (observation.scope === SDK_SCOPE && observation.facts.service === first?.observation.facts.service);
  return Boolean(observation.parent === undefined || opensRun || (observation.remote && isTop));
}

/** Whether work began after every root had ended. Its parent has not arrived, so another root is still to come. */
function continuesAfter(roots: Node[], workNodes: Node[]): boolean {
  const top = workNodes.findLast(({ parent, observation }) => !parent && !observation.log);
  return top !== undefined && roots.every((root) => root !== top && (root.observation.end ?? Infinity) < top.start);
}

export const endOf = (step: Step): number => step.startedAt + (step.durationMs ?? 0);

/** The last action is chosen by start time, because a call that lost a race may end after the one that won. */
const lastAction = (steps: Step[]): ModelStep | ToolStep | undefined =>
  steps.findLast(
    (step): step is ModelStep | ToolStep =>
      step.kind === "tool" || (step.kind === "model" && step.operation === "chat"),
  ) ?? steps.findLast((step) => step.kind === "model");

/**
 * `nodes` are those since the run last resumed, and `workNodes` those of them that are steps or their ancestors.
 * `quiet` means that no more records are expected.
 */
export function runEndOf(nodes: Node[], workNodes: Node[], steps: Step[], quiet: boolean): RunEnd {
  const roots = nodes.filter((node) => isRoot(node, workNodes[0]));
  const hasRoot = roots.length > 0 && !continuesAfter(roots, workNodes);
  // The run's outcome is read from its top-level spans: the last outermost agent, the last agent inside it if it is a
  // nameless workflow, and the last root.
  const agent = workNodes.findLast(
    ({ observation, owner }) => observation.kind === "agent" && !observation.log && !owner,
  );
  const lastRoot = hasRoot ? (roots.findLast((node) => node.observation.kind !== "model") ?? roots.at(-1)) : undefined;
  const last = lastAction(steps);
  const lastsToEnd = (node: Node | undefined) => node && (node.observation.end ?? Infinity) >= (last?.startedAt ?? 0);
  const isAgentLast = lastsToEnd(agent);
  const topLevel = [...[agent, lastAgentOf(agent, workNodes)].filter(lastsToEnd), lastRoot].flatMap(
    (node) => node?.observation ?? [],
  );

  const topLevelError = topLevel.find((record) => record.error)?.error;
  const reported = topLevelError ?? last?.error;
  // Often only the server's span, above the agent, records the exception.
  const error = reported ? topLevel.reduce((found, record) => withExceptionOf(found, record.error), reported) : null;
  const isAnswer = last?.kind === "model" && !last.error && !["tool_call", "cancelled"].includes(last.finishReason);
  const output = agent?.observation.kind === "agent" && !topLevelError ? agent.observation.output : undefined;
  const reply = isAnswer ? last.output?.text || last.output?.refusal : undefined;
  const answer = reply || output || null;

  function ending(): Ending {
    const declared = topLevel.find(({ facts }) => facts.ending)?.facts.ending;
    if (declared && (hasRoot || quiet)) return declared;
    if (topLevel.some(({ facts }) => facts.limitReached)) return "limit";
    const stopped = topLevel.find((record) => record.stopped)?.stopped;
    if (!topLevelError && !stopped && isWaiting(nodes, steps)) return "waiting";
    if (!hasRoot && !quiet) return "open";
    if (stopped) return stopped;
    if (topLevelError || (last?.kind === "model" && last.error)) return "error";
    if (last?.kind === "model" && last.finishReason === "cancelled") return "cancelled";
    if (hasRoot || isAgentLast || isAnswer) return "normal";
    return endsWithRejectedApproval(steps) ? "cancelled" : "abandoned";
  }
  return { ending: ending(), error, hasRoot, answer };
}

/** A run waits on a pending approval, or on an interrupt that no model call has followed. */
function isWaiting(nodes: Node[], steps: Step[]): boolean {
  const since = nodes[0]?.start ?? 0;
  if (steps.some((step) => step.kind === "approval" && step.decision === "pending" && step.startedAt >= since))
    return true;
  const interrupt = nodes.findLast((node) => node.observation.stopped === "waiting");
  const pausedAt = interrupt?.observation.end ?? interrupt?.start;
  return pausedAt !== undefined && !steps.some((step) => step.kind === "model" && step.startedAt > pausedAt);
}

/** A coding agent stops its turn when its user rejects a tool call. */
function endsWithRejectedApproval(steps: Step[]): boolean {
  const last = steps.findLast((step) => step.kind === "approval" || step.kind === "model");
  return last?.kind === "approval" && last.decision === "refused" && last.byPerson;
}

/** A workflow without a name only groups its agents, so it ends the way that its last agent ends. */
function lastAgentOf(workflow: Node | undefined, workNodes: Node[]): Node | undefined {
  if (workflow?.observation.kind !== "agent" || workflow.observation.agent !== undefined) return undefined;
  return workNodes.findLast(({ observation, owner }) => observation.kind === "agent" && owner === workflow);
}
