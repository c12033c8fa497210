import { SDK_SCOPE } from "../contract/attributes.ts";
import type { ErrorReport } from "../contract/error-classes.ts";
import { isAnnotation } from "./annotations.ts";
import type { Ending } from "./run.ts";
import type { ModelStep, Step, ToolStep } from "./step.ts";
import type { Node } from "./tree.ts";

export interface Close {
  ending: Ending;
  error: ErrorReport | null;
  hasRoot: boolean;
  answer: string | null;
}

/**
 * A span with no parent, one that opens a declared run, or one that shares its parent in another service with the
 * run's first span. Other spans with such a parent are downstream of the agent, whose own spans are still to come.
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

/** Work that began after every root had ended, and whose own parent has not arrived, will end under another root. */
function goesOnAfter(roots: Node[], spine: Node[]): boolean {
  const top = spine.findLast(({ parent, observation }) => !parent && !observation.log);
  return top !== undefined && roots.every((root) => root !== top && (root.observation.end ?? Infinity) < top.start);
}

export const endOf = (step: Step): number => step.startedAt + (step.durationMs ?? 0);

/** By start, because a call that lost a race may end after the one whose answer was used. */
const lastAction = (steps: Step[]): ModelStep | ToolStep | undefined =>
  steps.findLast(
    (step): step is ModelStep | ToolStep =>
      step.kind === "tool" || (step.kind === "model" && step.operation === "chat"),
  ) ?? steps.findLast((step) => step.kind === "model");

/** `spine` holds the steps' nodes and all that is above them in the run. */
export function closeOf(nodes: Node[], spine: Node[], steps: Step[], quiet: boolean): Close {
  const roots = nodes.filter((node) => isRoot(node, spine[0]));
  const hasRoot = roots.length > 0 && !goesOnAfter(roots, spine);
  // The spans that speak for the whole run: its last outermost agent and what is above that, or else its last root.
  const agent = spine.findLast(({ observation, owner }) => observation.kind === "agent" && !observation.log && !owner);
  const lastRoot = hasRoot ? (roots.findLast((node) => node.observation.kind !== "model") ?? roots.at(-1)) : undefined;
  const last = lastAction(steps);
  const isAtWorkLast = (node: Node | undefined) => node && (node.observation.end ?? Infinity) >= (last?.startedAt ?? 0);
  const isAgentLast = isAtWorkLast(agent);
  const speakers = [...[agent, lastMember(agent, spine)].filter(isAtWorkLast), lastRoot].flatMap(
    (node) => node?.observation ?? [],
  );

  const said = speakers.find((speaker) => speaker.error)?.error;
  const error = said ?? last?.error ?? null;
  const isAnswer = last?.kind === "model" && !last.error && !["tool_call", "cancelled"].includes(last.finishReason);
  const output = agent?.observation.kind === "agent" && !said ? agent.observation.output : undefined;
  const reply = isAnswer ? last.output?.text || last.output?.refusal : undefined;
  const answer = reply || output || null;

  function ending(): Ending {
    const declared = speakers.find(({ facts }) => facts.ending)?.facts.ending;
    if (declared && (hasRoot || quiet)) return declared;
    if (speakers.some(({ facts }) => facts.limitReached)) return "limit";
    const stopped = speakers.find((speaker) => speaker.stopped)?.stopped;
    if (!said && !stopped && isWaiting(nodes, steps)) return "waiting";
    if (!hasRoot && !quiet) return "open";
    if (stopped) return stopped;
    if (said || (last?.kind === "model" && last.error)) return "error";
    if (last?.kind === "model" && last.finishReason === "cancelled") return "cancelled";
    if (hasRoot || isAgentLast || isAnswer) return "normal";
    return endsWithRefusal(steps) ? "cancelled" : "abandoned";
  }
  return { ending: ending(), error, hasRoot, answer };
}

/** An interrupt that the run went on from is over. */
function isWaiting(nodes: Node[], steps: Step[]): boolean {
  if (steps.some((step) => step.kind === "approval" && step.decision === "pending")) return true;
  const interrupt = nodes.findLast((node) => node.observation.stopped === "waiting");
  const pausedAt = interrupt?.observation.end ?? interrupt?.start;
  return pausedAt !== undefined && !steps.some((step) => step.kind === "model" && step.startedAt > pausedAt);
}

/** A coding agent stops its turn when its user rejects a tool call. */
function endsWithRefusal(steps: Step[]): boolean {
  const last = steps.findLast((step) => step.kind === "approval" || step.kind === "model");
  return last?.kind === "approval" && last.decision === "refused" && last.byPerson;
}

/** A nameless workflow only holds its agents, and ends as the last of them does. */
function lastMember(workflow: Node | undefined, spine: Node[]): Node | undefined {
  if (workflow?.observation.kind !== "agent" || workflow.observation.agent !== undefined) return undefined;
  return spine.findLast(({ observation, owner }) => observation.kind === "agent" && owner === workflow);
}
