/**
 * Turns the observations of one trace into its runs. The result depends on which records there are, and not on their
 * order or on how often each is there.
 *
 *     assemble(traceId, records.map((record) => read(record, "whole")), { prices, quiet: true })
 */
import { FINGERPRINT_PREFIX } from "../contract/attributes.ts";
import type { Prices } from "../pricing/prices.ts";
import { feedbackOf, isAnnotation } from "./annotations.ts";
import { closeOf, endOf } from "./ending.ts";
import { shortHash } from "./hash.ts";
import { withHistorySteps } from "./history.ts";
import { runFactsOf } from "./metadata.ts";
import type { Observation } from "./observation.ts";
import { partition, spineOf } from "./partition.ts";
import type { Run } from "./run.ts";
import { withTurns } from "./session-turns.ts";
import type { Step } from "./step.ts";
import { elapsed } from "./step-base.ts";
import { stepsOf } from "./steps.ts";
import { totalsOf } from "./totals.ts";
import { buildTree, distinct, type Node } from "./tree.ts";

export interface AssembleOptions {
  prices: Prices;
  /** Nothing has arrived for the quiet period, so a run without a root is over. */
  quiet: boolean;
  /** Epoch milliseconds of the trace's newest arrival. It exposes clocks far ahead and stands in for a missing time. */
  arrivedAt?: number;
}

const DAY_MS = 86_400_000;

export function assemble(traceId: string, observations: Observation[], options: AssembleOptions): Run[] {
  const runs = nodesByRun(traceId, observations, options.arrivedAt);
  return [...runs].map(([id, members]) => runOf(id, traceId, members, options));
}

/** The id of each observation's run, by the observation's own, for erasing or exporting one run of a trace. */
export function runIdsByObservation(
  traceId: string,
  observations: Observation[],
  arrivedAt?: number,
): Map<string, string> {
  const runs = [...nodesByRun(traceId, observations, arrivedAt)];
  return new Map(runs.flatMap(([runId, nodes]) => nodes.map((node) => [node.observation.id, runId] as const)));
}

function nodesByRun(traceId: string, observations: Observation[], arrivedAt: number | undefined): Map<string, Node[]> {
  const records = distinct(observations).map((record) => withoutFuture(record, (arrivedAt ?? Infinity) + DAY_MS));
  const earliest = records.reduce((min, one) => (isAnnotation(one) ? min : Math.min(min, one.start ?? min)), Infinity);
  const nodes = buildTree(
    withTurns(traceId, withHistorySteps(records)),
    earliest === Infinity ? (arrivedAt ?? 0) : earliest,
  );
  return partition(traceId, nodes);
}

function withoutFuture(observation: Observation, latest: number): Observation {
  const { start = 0, end = 0 } = observation;
  if (start <= latest && end <= latest) return observation;
  const known = start <= latest ? observation.start : undefined;
  return { ...observation, start: known, end: undefined, flaws: [...(observation.flaws ?? []), "bad_time"] };
}

function runOf(id: string, traceId: string, nodes: Node[], { prices, quiet }: AssembleOptions): Run {
  const spine = spineOf(nodes);
  const facts = runFactsOf(nodes, spine);
  const steps = stepsOf(nodes, facts, prices).map(({ step }) => step);
  const close = closeOf(nodes, spine, steps, quiet || spine.some(({ observation }) => observation.superseded));
  const service = facts.service ?? "";
  const named = steps.find((step) => step.agent !== "" && step.kind !== "check")?.agent;
  const agent = named ?? (service.startsWith("unknown_service") ? "" : service);
  for (const step of steps) {
    step.agent ||= agent;
    if (step.kind === "agent") step.name ||= step.agent;
  }

  const startedAt = spine[0]?.start ?? 0;
  const endedAt = spine.reduce((last, node) => Math.max(last, node.observation.end ?? node.start), startedAt);
  const isOver = close.hasRoot || (close.ending !== "open" && close.ending !== "waiting");
  const isTimed = spine[0]?.observation.start !== undefined && spine.some(({ observation }) => observation.end);
  const own = nodes.map((node) => node.observation).filter((observation) => !isAnnotation(observation));
  const readers = own.filter(({ kind }) => kind !== "frame");
  return {
    id,
    traceId,
    externalId: facts.externalId ?? "",
    service,
    environment: facts.environment ?? "",
    release: facts.release ?? "",
    agent,
    source: facts.source ?? "live",
    sampleWeight: facts.sampleWeight ?? 1,
    taskId: facts.taskId ?? "",
    trial: facts.trial ?? null,
    conversationId: facts.conversationId ?? "",
    userId: facts.userId ?? "",
    startedAt,
    endedAt,
    durationMs: isOver && isTimed ? elapsed(startedAt, endedAt) : null,
    waitingMs: waitingMs(steps),
    ending: close.ending,
    error: close.error,
    hasRoot: close.hasRoot,
    answer: close.answer,
    steps,
    ...totalsOf(nodes, steps, prices),
    content: !steps.some(hasContent) ? "none" : facts.fingerprints ? "fingerprints" : "text",
    ...hashesOf(steps),
    feedback: feedbackOf(nodes),
    dialects: [...new Set(readers.map(({ dialect }) => dialect))].sort(),
    flaws: [...new Set(own.filter(({ flaws }) => flaws).flatMap(({ flaws }) => flaws ?? []))].sort(),
  };
}

/** Waits that overlap count once. */
function waitingMs(steps: Step[]): number {
  let total = 0;
  let covered = 0;
  for (const step of steps) {
    if (step.kind !== "approval" || !step.byPerson) continue;
    total += Math.max(0, elapsed(Math.max(covered, step.startedAt), endOf(step)));
    covered = Math.max(covered, endOf(step));
  }
  return total;
}

function hasContent(step: Step): boolean {
  if (step.kind === "tool") return step.arguments !== null || step.result !== null;
  if (step.kind === "agent") return step.input !== null || step.output !== null;
  if (step.kind !== "model") return false;
  return Boolean(step.output?.text || step.input?.some((message) => message.text !== ""));
}

function hashesOf(steps: Step[]): Pick<Run, "promptHash" | "toolsHash"> {
  const models = steps.filter((step) => step.kind === "model");
  const prompt = models.find((step) => step.input)?.input?.find((message) => message.role === "system")?.text;
  const tools = models.find((step) => step.tools?.length)?.tools;
  return {
    // Each process would seem to have a prompt of its own.
    promptHash: prompt && !prompt.startsWith(FINGERPRINT_PREFIX.local) ? shortHash(prompt, 12) : "",
    toolsHash: tools ? shortHash(JSON.stringify(tools), 12) : "",
  };
}
