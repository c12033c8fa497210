import type { Part, TextPart, ToolCallPart } from "../../apis/messages.ts";
import { parseIfJson } from "../json-diff.ts";
import type { Failure, RecordedReply } from "../recording.ts";

/** Writes a recorded reply as one provider's API sends it: the reverse of an `Api`. */
export interface Format {
  body(reply: RecordedReply): object;
  /** For a reply with no finish reason, the events stop where its content does. */
  events(reply: RecordedReply): unknown[];
  error(failure: Failure, status: number): object;
  /** An error in the middle of a stream, as it goes on the wire, if that is not the event of `error`. */
  streamError?(failure: Failure): string;
}

export function toSseEvent(event: unknown): string {
  const { type } = event as { type?: string };
  return `${type ? `event: ${type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}

/** A recording with any other part in a reply is refused. */
export const contentParts = (parts: Part[] = []): (TextPart | ToolCallPart)[] =>
  parts.filter((part) => part.type === "tool_call" || "content" in part);

export const argumentText = ({ arguments: given }: ToolCallPart): string =>
  typeof given === "string" ? given : JSON.stringify(given ?? {});

export const argumentValue = ({ arguments: given }: ToolCallPart): unknown => parseIfJson(given) || {};

/** Stands for the signature of a model's reasoning, which is not recorded and which only the provider would check. */
export const SIGNATURE = "replayed";

export const uncachedTokens = ({ usage }: RecordedReply): number =>
  (usage.input ?? 0) - (usage.cacheRead ?? 0) - (usage.cacheWrite ?? 0);
