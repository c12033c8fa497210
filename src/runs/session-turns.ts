/**
 * Groups a coding agent's log events, which have no parents, into turns. A prompt opens a turn, and the events up to
 * the next prompt are its steps.
 */

import { isAnnotation } from "./annotations.ts";
import { shortHash } from "./hash.ts";
import type { Observation } from "./observation.ts";

export const isPrompt = ({ kind, log }: Observation): boolean => kind === "agent" && log === true;

/** Orders events by when they were emitted. A step's start is derived from its duration, and may precede its prompt. */
const byEmitTime = (a: Observation, b: Observation): number =>
  (a.end ?? a.start ?? 0) - (b.end ?? b.start ?? 0) ||
  (a.sequence ?? 0) - (b.sequence ?? 0) ||
  Number(isPrompt(b)) - Number(isPrompt(a)) ||
  (a.id < b.id ? -1 : 1);

/** The first turn is the run that has the trace's id. Each later turn becomes a run with an id of its own. */
export function withSessionTurns(traceId: string, observations: Observation[]): Observation[] {
  const prompts = observations.filter(isPrompt).sort(byEmitTime);
  if (prompts.length === 0) return observations;
  // If the agent also sends spans, they give the structure, and the prompt event only repeats an agent span.
  if (observations.some(({ kind, log }) => kind === "agent" && !log))
    return observations.filter((one) => !isPrompt(one));

  const sorted = observations.toSorted(byEmitTime);
  let prompt = prompts[0] as Observation;
  let provider: string | undefined;
  return sorted.map((observation): Observation => {
    if (!observation.log || isAnnotation(observation) || observation.kind === "message") return observation;
    if (observation.kind === "frame") {
      provider = observation.provider ?? provider;
      return observation;
    }
    if (isPrompt(observation)) {
      prompt = observation;
      const superseded = prompt === prompts.at(-1) ? undefined : true;
      if (prompt === prompts[0]) return { ...prompt, superseded };
      const runId = shortHash(`${traceId} ${prompt.id}`, 32);
      return { ...prompt, superseded, opensRun: true, facts: { ...prompt.facts, runId } };
    }
    const child = { ...observation, parent: prompt.id };
    return child.kind === "model" ? { ...child, provider: child.provider ?? provider } : child;
  });
}
