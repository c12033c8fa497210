/**
 * What a row of `stored_records` keeps of its observation. Storing every observation would take a third of the disk, so
 * an ordinary record is read again when the analysis does not have it in memory.
 */
import type { Observation } from "../runs/observation.ts";

/** The value of the column where the observation is not stored. It differs from `""`, which means that it has expired. */
export const NO_OBSERVATION = "{}";

/** A larger observation is stored, because the analysis must know the size of a trace before it loads one. */
export const MAX_UNSTORED_BYTES = 8 * 1024;

/** The part of an observation that the view `messages` reads, or `undefined` if that is nothing. */
export function newMessagesOf(observation: Observation): object | undefined {
  const { kind } = observation;
  if (kind === "message") return { kind, messages: observation.messages };
  if (kind !== "model" || !(observation.input || observation.output)) return undefined;
  const { input = [], output } = observation;
  return { kind, input: input.slice(input.findLastIndex(({ role }) => role === "assistant") + 1), output };
}

/**
 * SQL for those messages, or for the whole observation where the row has it. They follow the pieces of the row's content,
 * where they take little space because they repeat its text.
 */
export const OBSERVED_MESSAGES =
  "if(length(content_pieces) > length(content), arrayStringConcat(content_pieces[-1]), observation)";
