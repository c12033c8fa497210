import type { Part, TextPart, ToolCallPart } from "../../apis/messages.ts";
import { parseIfJson } from "../json-diff.ts";
import type { Failure, RecordedReply } from "../recording.ts";

/** Serialises a recorded reply in the format of one provider's API. It is the inverse of the parser in `apis/`. */
export interface Format {
  body(reply: RecordedReply): object;
  /** The stream's events. If the reply has no finish reason, the events end after its content. */
  events(reply: RecordedReply): unknown[];
  error(failure: Failure, status: number): object;
  /** The wire form of an error in the middle of a stream. By default, the body from `error` is sent as an event. */
  streamError?(failure: Failure): string;
}

export function toSseEvent(event: unknown): string {
  const { type } = event as { type?: string };
  return `${type ? `event: ${type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}

/** The text and tool call parts. A reply with any other kind of part is rejected when the recording is built. */
export const contentParts = (parts: Part[] = []): (TextPart | ToolCallPart)[] =>
  parts.filter((part) => part.type === "tool_call" || "content" in part);

export const argumentText = ({ arguments: given }: ToolCallPart): string =>
  typeof given === "string" ? given : JSON.stringify(given ?? {});

export const argumentValue = ({ arguments: given }: ToolCallPart): unknown => parseIfJson(given) || {};

/** A placeholder for the signature of a model's reasoning, which is not recorded. Only the provider would verify it. */
export const SIGNATURE = "replayed";

export const uncachedTokens = ({ usage }: RecordedReply): number =>
  (usage.input ?? 0) - (usage.cacheRead ?? 0) - (usage.cacheWrite ?? 0);
