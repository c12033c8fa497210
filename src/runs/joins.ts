/**
 * Decides which runs of several traces are really one run, and puts their records together. The result depends only on
 * the runs that it is given, so a trace that arrives late can also undo a join.
 *
 *     const joins = findJoins(traces.flatMap(({ id, observations }) => assemble(id, observations, options)));
 */
import { groupBy } from "./group-by.ts";
import type { Join, Observation } from "./observation.ts";
import type { Run } from "./run.ts";
import {
  beginsAtToolCall,
  conversationKey,
  MAX_CLOCK_SKEW_MS,
  MAX_PAUSE_DAYS,
  responseKey,
  runKey,
} from "./run-links.ts";
import type { ModelStep } from "./step.ts";

const DAY_MS = 86_400_000;
/** A request can begin to resume a run while the request that paused it is still sending its reply. */
const OVERLAP_MS = 1000;
/** A shorter response id can repeat, like a mock's `chatcmpl-abc123`, or Ollama's, which has only three digits. */
const MIN_UNIQUE_ID_LENGTH = 20;

const byStart = (a: Run, b: Run): number => a.startedAt - b.startedAt || (a.traceId + a.id < b.traceId + b.id ? -1 : 1);

/** `runs` were each assembled from one trace alone. Returns a join for each run that is part of another. */
export function findJoins(runs: Run[]): Join[] {
  const sorted = runs.toSorted(byStart);
  const isRequest = (run: Run) => run.links?.seeks === "caller";
  const callers = sorted.filter((run) => !isRequest(run));
  const joins = new Map<Run, Join>();
  const placeOf = (run: Run) => joins.get(run) ?? { into: { traceId: run.traceId, runId: run.id }, resumptions: 0 };

  for (const [run, paused] of resumptionsAmong(callers)) {
    const { into, resumptions } = placeOf(paused);
    joins.set(run, { traceId: run.traceId, runId: run.id, into, resumptions: resumptions + 1 });
  }
  for (const { request, caller, stepId } of callersOf(sorted.filter(isRequest), callers)) {
    const { into, resumptions } = placeOf(caller);
    joins.set(request, { traceId: request.traceId, runId: request.id, into, resumptions, below: stepId });
  }
  return [...joins.values()];
}

/** Yields each run that resumes another, with that run. `runs` are in order. */
function* resumptionsAmong(runs: Run[]): Generator<[run: Run, paused: Run]> {
  const waiting = new Set<Run>();
  /** The paused runs whose conversation has gone on without them. */
  const passedOver = new Set<Run>();
  for (const run of runs) {
    const earlier = [...waiting].filter((paused) => mayResume(run, paused)).reverse();
    const seeking = (keys: string[]) => earlier.filter(({ links }) => links?.keys.some((key) => keys.includes(key)));
    const inConversation = seeking([conversationKey(run)]).filter(
      (paused) => !passedOver.has(paused) && run.startedAt >= paused.endedAt - OVERLAP_MS,
    );
    const paused =
      seeking([runKey(run)]).find((one) => !onlyReusesId(run, one)) ??
      seeking(run.links?.carried ?? []).find((one) => !differ(one.conversationId, run.conversationId)) ??
      inConversation.find((one) => !startsAfresh(run, one));
    for (const one of inConversation) passedOver.add(one);
    if (run.links?.seeks === "resumption") waiting.add(run);
    if (!paused) continue;
    waiting.delete(paused);
    yield [run, paused];
  }
}

const differ = (a: string, b: string): boolean => a !== "" && b !== "" && a !== b;

const mayResume = (run: Run, paused: Run): boolean =>
  run.traceId !== paused.traceId &&
  run.startedAt <= paused.endedAt + MAX_PAUSE_DAYS * DAY_MS &&
  run.source !== "replay" &&
  (["source", "environment", "taskId", "trial"] as const).every((field) => run[field] === paused[field]);

const isAction = ({ kind }: Run["steps"][number]): boolean => kind === "model" || kind === "tool";

/** A run that goes on from an open tool call must have that call in its history. */
function startsAfresh(run: Run, paused: Run): boolean {
  const first = run.steps.find(isAction);
  const input = first?.kind === "model" ? first.input : null;
  const isNew = input?.every(({ role }) => role === "user" || role === "system") ?? false;
  return isNew && paused.steps.findLast(isAction)?.kind === "tool";
}

const promptOf = ({ steps }: Run): string | undefined =>
  steps.find((step) => step.kind === "model")?.input?.findLast(({ role }) => role === "user")?.text;

/** Whether a run with the id of a paused run ran beside it, belongs to something else, or does its work over again. */
function onlyReusesId(run: Run, paused: Run): boolean {
  const lastCall = paused.steps.findLast(({ kind }) => kind === "model");
  if (lastCall && run.startedAt < lastCall.startedAt - OVERLAP_MS) return true;
  if (beginsAtToolCall(run)) return false;
  return (
    differ(run.conversationId, paused.conversationId) ||
    (run.service !== paused.service && run.agent !== paused.agent) ||
    (startsAfresh(run, paused) && promptOf(run) === promptOf(paused))
  );
}

/** Only an id that cannot repeat is enough to link two reports whose times do not fit. */
function mayAnswer(request: Run, call: ModelStep): boolean {
  if (call.responseId.length >= MIN_UNIQUE_ID_LENGTH) return true;
  const callEnd = call.startedAt + (call.durationMs ?? 0);
  return request.startedAt >= call.startedAt - OVERLAP_MS && request.startedAt <= callEnd + OVERLAP_MS;
}

/** Gives each request to a gateway the call that got its response. Of several, it takes the nearest in time. */
function* callersOf(requests: Run[], callers: Run[]): Generator<{ request: Run; caller: Run; stepId: string }> {
  // A replay repeats the response ids of its original, and calls no gateway.
  const calls = callers
    .filter(({ source }) => source !== "replay")
    .flatMap((caller) =>
      caller.steps.flatMap((step) => (step.kind === "model" && !step.gateway ? { caller, step } : [])),
    );
  const byResponse = groupBy(calls, ({ step }) => responseKey(step.responseId));
  const pairs = requests.flatMap((request) =>
    (byResponse.get(request.links?.keys[0] ?? "") ?? [])
      .filter(({ step }) => mayAnswer(request, step))
      .map(({ caller, step }) => ({ request, caller, step, distance: Math.abs(step.startedAt - request.startedAt) }))
      .filter(({ caller, distance }) => distance <= MAX_CLOCK_SKEW_MS && caller.traceId !== request.traceId),
  );
  const taken = new Set<object>();
  for (const { request, caller, step } of pairs.sort((a, b) => a.distance - b.distance)) {
    if (taken.has(request) || taken.has(step)) continue;
    taken.add(request).add(step);
    yield { request, caller, stepId: step.id };
  }
}

/** Moves each record that is marked as joined into its run, and with it the checks that name the run that it had. */
export function withJoinedRuns(observations: Observation[]): Observation[] {
  if (!observations.some(({ joined }) => joined)) return observations;
  const ids = new Set<string | undefined>(observations.map(({ id }) => id));
  const runIds = new Map(observations.map(({ joined }) => [joined?.runId, joined?.into.runId]));
  return observations.map((original): Observation => {
    const target = (original.kind === "check" || original.kind === "feedback") && runIds.get(original.targetRunId);
    const one = target ? { ...original, targetRunId: target } : original;
    if (!one.joined) return one;
    const { into, below } = one.joined;
    if (!below) return { ...one, facts: { ...one.facts, runId: into.runId } };
    const parent = ids.has(one.parent) ? one.parent : below;
    return { ...one, parent, opensRun: undefined, facts: { ...one.facts, runId: undefined } };
  });
}
