/**
 * The entry point of this folder. `assemble` turns the observations of one trace into its runs, in five stages:
 *
 * 1. Drop repeated records, and add the steps that a transcript or log events imply (history.ts, session-turns.ts).
 * 2. Link the observations into a tree (tree.ts), and split the tree into runs (partition.ts). Find the retries
 *    inside model spans (attempts.ts), and connect what came before a pause with what came after it (pauses.ts).
 * 3. Merge the records that report the same model call (model-calls.ts) or tool execution (tool-executions.ts).
 * 4. Match tool requests with their executions and results (tool-uses.ts), and build the steps (steps.ts).
 * 5. Work out how each run ended (ending.ts), and add up its tokens and cost (totals.ts).
 *
 * The result depends only on which records there are. Their order does not matter, and neither does a repeated record.
 *
 *     assemble(traceId, records.map((record) => read(record, "whole")), { prices, quiet: true })
 */
import type { Prices } from "../pricing/prices.ts";
import { commentsOf, feedbackOf, isAnnotation, judgementsOf } from "./annotations.ts";
import { addAttempts } from "./attempts.ts";
import { AttributeResolver } from "./attributes.ts";
import { endOf, runEndOf } from "./ending.ts";
import { promptHashOf, systemPromptOf } from "./excerpt.ts";
import { withJoinedRuns } from "./joins.ts";
import { runMetadataOf } from "./metadata.ts";
import type { Observation } from "./observation.ts";
import { partitionByRun, workNodesOf } from "./partition.ts";
import { pausesOf, resolvePauses, sinceLastResumption } from "./pauses.ts";
import type { Run } from "./run.ts";
import { linksOf } from "./run-links.ts";
import { withSessionTurns } from "./session-turns.ts";
import type { Step } from "./step.ts";
import { elapsed } from "./step-base.ts";
import { stepsOf } from "./steps.ts";
import { toolsHashOf } from "./tool-definitions.ts";
import { addAgentSpending, totalsOf } from "./totals.ts";
import { transcriptFieldsOf, withHistorySteps } from "./transcript-steps.ts";
import { buildTree, deduplicate, type Node } from "./tree.ts";

export interface AssembleOptions {
  prices: Prices;
  /** Nothing has arrived for the quiet period, so a run without a root is over. */
  quiet: boolean;
  /**
   * When the trace's newest record arrived, in epoch milliseconds. It is used to detect a sender's clock that is far
   * ahead, and as the start of a trace that has no valid time.
   */
  arrivedAt?: number;
}

const DAY_MS = 86_400_000;

export function assemble(traceId: string, observations: Observation[], options: AssembleOptions): Run[] {
  const runs = nodesByRun(traceId, observations, options.arrivedAt);
  const resolver = new AttributeResolver(observations);
  return [...runs].map(([id, members]) => runOf(id, traceId, members, resolver, options));
}

/** Maps each observation's id to the id of its run, so that one run of a trace can be erased or exported. */
export function runIdsByObservation(
  traceId: string,
  observations: Observation[],
  arrivedAt?: number,
): Map<string, string> {
  const runs = [...nodesByRun(traceId, observations, arrivedAt)];
  return new Map(runs.flatMap(([runId, nodes]) => nodes.map((node) => [node.observation.id, runId] as const)));
}

/** The first two stages: the linked observations of each run, in order. */
export function nodesByRun(
  traceId: string,
  observations: Observation[],
  arrivedAt: number | undefined,
): Map<string, Node[]> {
  const records = deduplicate(observations).map((record) => withoutFuture(record, (arrivedAt ?? Infinity) + DAY_MS));
  const earliest = records.reduce((min, one) => (isAnnotation(one) ? min : Math.min(min, one.start ?? min)), Infinity);
  const nodes = buildTree(
    withSessionTurns(traceId, withHistorySteps(withJoinedRuns(records))),
    earliest === Infinity ? (arrivedAt ?? 0) : earliest,
  );
  const runs = partitionByRun(traceId, nodes);
  for (const members of runs.values()) {
    addAttempts(members);
    resolvePauses(members);
  }
  return runs;
}

function withoutFuture(observation: Observation, latest: number): Observation {
  const { start = 0, end = 0 } = observation;
  if (start <= latest && end <= latest) return observation;
  const validStart = start <= latest ? observation.start : undefined;
  return { ...observation, start: validStart, end: undefined, flaws: [...(observation.flaws ?? []), "bad_time"] };
}

function runOf(
  id: string,
  traceId: string,
  nodes: Node[],
  resolver: AttributeResolver,
  { prices, quiet }: AssembleOptions,
): Run {
  const workNodes = workNodesOf(nodes);
  const metadata = runMetadataOf(nodes, workNodes);
  const steps = stepsOf(nodes, metadata, prices).map(({ step }) => step);
  addAgentSpending(nodes, steps, prices);
  const latest = sinceLastResumption(nodes);
  const runEnd = runEndOf(
    latest,
    latest === nodes ? workNodes : workNodesOf(latest),
    steps,
    quiet || workNodes.some(({ observation }) => observation.superseded),
  );
  const service = metadata.service ?? "";
  const firstAgent = steps.find((step) => step.agent !== "" && step.kind !== "check")?.agent;
  const agent = firstAgent ?? (service.startsWith("unknown_service") ? "" : service);
  for (const step of steps) {
    step.agent ||= agent;
    if (step.kind === "agent") step.name ||= step.agent;
  }

  const startedAt = workNodes[0]?.start ?? 0;
  const endedAt = workNodes.reduce((last, node) => Math.max(last, node.observation.end ?? node.start), startedAt);
  const isOver = runEnd.hasRoot || (runEnd.ending !== "open" && runEnd.ending !== "waiting");
  const isTimed = workNodes[0]?.observation.start !== undefined && workNodes.some(({ observation }) => observation.end);
  const activity = nodes.map((node) => node.observation).filter((observation) => !isAnnotation(observation));
  const stepRecords = activity.filter(({ kind }) => kind !== "frame");
  const { attributes, isCut, conversationId, userId } = resolver.ofRun(workNodes);
  const flaws = new Set(activity.filter(({ flaws }) => flaws).flatMap(({ flaws }) => flaws ?? []));
  const { closingMessages, agentChat } = transcriptFieldsOf(activity);
  const { usage, costUsd, unmeteredCalls, unpricedCalls } = totalsOf(steps);
  if (isCut) flaws.add("cut_attributes");
  const run: Run = {
    id,
    traceId,
    externalId: metadata.externalId ?? "",
    service,
    environment: metadata.environment ?? "",
    release: metadata.release ?? "",
    agent,
    source: metadata.source ?? "live",
    sampleWeight: metadata.sampleWeight ?? 1,
    taskId: metadata.taskId ?? "",
    trial: metadata.trial ?? null,
    conversationId: metadata.conversationId ?? conversationId ?? "",
    userId: metadata.userId ?? userId ?? "",
    attributes,
    startedAt,
    endedAt,
    durationMs: isOver && isTimed ? elapsed(startedAt, endedAt) : null,
    waitingMs: waitingMs(steps, latest === nodes ? [] : pausesOf(workNodes)),
    ending: runEnd.ending,
    error: runEnd.error,
    hasRoot: runEnd.hasRoot,
    answer: runEnd.answer,
    closingMessages,
    agentChat,
    steps,
    usage,
    costUsd,
    unmeteredCalls,
    unpricedCalls,
    content: !steps.some(hasContent) ? "none" : metadata.fingerprints ? "fingerprints" : "text",
    promptHash: promptHashOf(systemPromptOf(steps)),
    toolsHash: toolsHashOf(steps),
    feedback: feedbackOf(nodes),
    comments: commentsOf(nodes),
    judgements: judgementsOf(nodes),
    dialects: [...new Set(stepRecords.map(({ dialect }) => dialect))].sort(),
    flaws: [...flaws].sort(),
    links: undefined,
  };
  run.links = linksOf(run, nodes);
  return run;
}

/** The time spent paused or waiting for a person's approval. Waits that overlap count once. */
function waitingMs(steps: Step[], pauses: [from: number, to: number][]): number {
  const waits = [...pauses];
  for (const step of steps) if (step.kind === "approval" && step.byPerson) waits.push([step.startedAt, endOf(step)]);
  let total = 0;
  let covered = 0;
  for (const [from, to] of waits.sort(([a], [b]) => a - b)) {
    total += Math.max(0, elapsed(Math.max(covered, from), to));
    covered = Math.max(covered, to);
  }
  return total;
}

function hasContent(step: Step): boolean {
  if (step.kind === "tool") return step.arguments !== null || step.result !== null;
  if (step.kind === "agent") return step.input !== null || step.output !== null;
  if (step.kind !== "model") return false;
  return Boolean(step.output?.text || step.input?.some((message) => message.text !== ""));
}
