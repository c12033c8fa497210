/**
 * What a row of `stored_records` keeps of its observation. Storing every observation would take a third of the disk, so
 * an ordinary record is read again when the analysis does not have it in memory. A collector that has to do that often
 * stores them all.
 */
import type { Observation } from "../runs/observation.ts";
import { sinceLastTurn } from "../runs/turns.ts";

/** A larger observation is stored, because making it again would be slow. */
export const MAX_UNSTORED_BYTES = 8 * 1024;

/**
 * The value of the column where the observation is not stored. It differs from `""`, which means that it has expired.
 * It gives a rough size, because the analysis must know how much memory a trace takes before it loads one.
 */
export function placeholderFor(bytes: number): string {
  const kb = Math.round(bytes / 1024);
  return kb === 0 ? "{}" : `{"kb":${kb}}`;
}

/** About how many bytes a record's observation has, whether or not it is stored. */
export const observationSize = ({ observation }: { observation: string }): number =>
  observation.startsWith('{"kb":') ? JSON.parse(observation).kb * 1024 : observation.length;

/** The part of an observation that the view `messages` reads, or `undefined` if that is nothing. */
export function newMessagesOf(observation: Observation): object | undefined {
  const { kind } = observation;
  if (kind === "message") return { kind, messages: observation.messages };
  if (kind !== "model" || !(observation.input || observation.output)) return undefined;
  const { input = [], output } = observation;
  return { kind, input: sinceLastTurn(input), output };
}

/**
 * SQL for those messages, or for the whole observation where the row has it. They follow the pieces of the row's content,
 * where they take little space because they repeat its text.
 */
export const OBSERVED_MESSAGES =
  "if(length(content_pieces) > length(content), arrayStringConcat(content_pieces[-1]), observation)";
