/** Log events have no parents. A prompt opens a turn, and the events from there to the next prompt are its steps. */

import { isAnnotation } from "./annotations.ts";
import { shortHash } from "./hash.ts";
import type { Observation } from "./observation.ts";

const isPrompt = ({ kind, log }: Observation): boolean => kind === "agent" && log === true;

/** By when it was written: a step's start is worked out from its duration, and may fall just before its prompt. */
const byWriting = (a: Observation, b: Observation): number =>
  (a.end ?? a.start ?? 0) - (b.end ?? b.start ?? 0) ||
  (a.sequence ?? 0) - (b.sequence ?? 0) ||
  Number(isPrompt(b)) - Number(isPrompt(a)) ||
  (a.id < b.id ? -1 : 1);

/** The first turn is the trace's own run, and each later one a run with an id of its own. */
export function withTurns(traceId: string, observations: Observation[]): Observation[] {
  const prompts = observations.filter(isPrompt).sort(byWriting);
  if (prompts.length === 0) return observations;
  // Where the agent also sends spans, they give the structure, and the prompt only repeats one of them.
  if (observations.some(({ kind, log }) => kind === "agent" && !log))
    return observations.filter((one) => !isPrompt(one));

  const sorted = observations.toSorted(byWriting);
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
    const placed = { ...observation, parent: prompt.id };
    return placed.kind === "model" ? { ...placed, provider: placed.provider ?? provider } : placed;
  });
}
