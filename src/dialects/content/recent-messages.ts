import { parseJson, type Text } from "../../otlp/attributes.ts";
import type { Message } from "../../runs/message.ts";

import { messagesOf } from "./messages.ts";

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const SPACE = 0x20;

/** Text shorter than this is faster to parse whole than to scan. */
const MIN_SCAN_LENGTH = 1024;

export interface RecentMessages {
  messages: Message[];
  /** These are all the messages of the array. */
  isWhole: boolean;
}

/**
 * Returns the last assistant turn of a JSON array of messages, and all that follows it. The text is scanned from its
 * end, so the earlier history is never decoded. The result is `undefined` for short text, and for anything but an array
 * of objects.
 */
export function recentMessages(text: Text): RecentMessages | undefined {
  if (text.length < MIN_SCAN_LENGTH) return undefined;
  const json = typeof text === "string" ? Buffer.from(text) : text;
  let at = skipSpace(json, json.length - 1);
  if (json[0] !== OPEN_ARRAY || json[at] !== CLOSE_ARRAY) return undefined;

  const found: Message[][] = [];
  const result = (isWhole: boolean) => ({ messages: found.reverse().flat(), isWhole });
  let inTurn = false;
  do {
    const end = skipSpace(json, at - 1);
    const start = json[end] === CLOSE_OBJECT ? objectStart(json, end) : -1;
    if (start < 0) return undefined;
    if (inTurn && startsWithOtherRole(json, start)) return result(false);
    const item = parseJson(json.toString("utf8", start, end + 1));
    if (item === undefined) return undefined;

    const messages = messagesOf(item, "user", 1);
    const isReply = messages[0]?.role === "assistant";
    if (inTurn && !isReply && messages.length > 0) return result(false);
    inTurn ||= isReply;
    found.push(messages);
    at = skipSpace(json, start - 1);
  } while (json[at] === COMMA);
  return at === 0 ? result(true) : undefined;
}

const OTHER_ROLE = /^\{\s*"role":\s*"(?:user|tool|system)"/;

/** This check avoids parsing the message before the turn, which is often a long tool result. */
const startsWithOtherRole = (json: Buffer, start: number): boolean =>
  OTHER_ROLE.test(json.toString("latin1", start, start + 20));

function skipSpace(json: Buffer, from: number): number {
  let at = from;
  while (at >= 0 && (json[at] as number) <= SPACE) at--;
  return at;
}

/** The `{` that matches the `}` at `end`, or -1. */
function objectStart(json: Buffer, end: number): number {
  let depth = 0;
  for (let at = end; at >= 0; at--) {
    const byte = json[at];
    if (byte === CLOSE_OBJECT) depth++;
    else if (byte === OPEN_OBJECT && --depth === 0) return at;
    // Skip backwards over a string. A quote inside it always follows a backslash, and its opening quote never does.
    else if (byte === QUOTE) for (at--; at > 0 && (json[at] !== QUOTE || json[at - 1] === BACKSLASH); ) at--;
  }
  return -1;
}
