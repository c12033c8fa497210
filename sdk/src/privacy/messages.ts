/** Turns messages and tool definitions into attribute values. With content off they keep their shape and their names. */
import type { Message, Part, ToolDefinition } from "../apis/messages.ts";
import { settings } from "../settings.ts";
import { fingerprint } from "./fingerprint.ts";
import { lengthLimit, redacted, redactedDeep, redactStrings, scrub } from "./scrub.ts";

type Transform = (value: unknown) => unknown;

export const sanitizeMessages = (messages: Message[]): string | undefined =>
  sanitize(messages, (transform) =>
    messages.map((message) => ({
      ...message,
      // A speaker's name can be a person's.
      name: message.role === "user" ? transform(message.name) : message.name,
      parts: message.parts.map((part) => transformPart(part, transform)),
    })),
  );

export const sanitizeParts = (parts: Part[] = []): string | undefined =>
  sanitize(parts, (transform) => parts.map((part) => transformPart(part, transform)));

/** Tool descriptions and schemas hold prompt text, so with content off only the names are exported. */
export function sanitizeTools(tools: ToolDefinition[] | undefined): string | undefined {
  if (!tools) return undefined;
  const { content, redact } = settings();
  if (!content) return JSON.stringify(tools.map(({ type, name }) => ({ type, name })));
  const describe = (key: string, value: unknown) =>
    key === "description" && typeof value === "string" ? redacted(value) : value;
  return scrub(JSON.stringify(tools, redact && describe));
}

function sanitize(list: unknown[], rewrite: (transform: Transform) => unknown[]): string | undefined {
  if (list.length === 0) return undefined;
  const { content, redact } = settings();
  if (!content) return JSON.stringify(rewrite((value) => (value ? fingerprint(value) : value)));

  const json = JSON.stringify(redact ? rewrite(redactValue) : list);
  if (json.length <= lengthLimit()) return scrub(json);
  // Cutting the longest texts keeps the JSON whole, and with it the newest messages.
  const share = Math.floor(lengthLimit() / list.length / 2);
  const cut = (_: string, value: unknown) =>
    typeof value === "string" && value.length > Math.max(share, 100) ? `${scrub(value).slice(0, share)}… [cut]` : value;
  return scrub(JSON.stringify(JSON.parse(json), cut));
}

function redactValue(value: unknown): unknown {
  if (typeof value === "string") return redactedDeep(value);
  return value && JSON.parse(JSON.stringify(value, redactStrings));
}

function transformPart(part: Part, transform: Transform): object {
  if ("content" in part) return { ...part, content: transform(part.content) };
  if (part.type === "tool_call") return { ...part, arguments: transform(part.arguments) };
  if (part.type === "tool_call_response") return { ...part, response: transform(part.response) };
  return part.type === "uri" ? { ...part, uri: transform(part.uri) } : part;
}
