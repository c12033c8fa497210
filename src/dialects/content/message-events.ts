import type { MessageFields } from "../../runs/observation.ts";
import { isObject, nonEmptyString } from "./json.ts";
import { messagesOf, type Role } from "./messages.ts";

export const DETAILS_EVENT = "gen_ai.client.inference.operation.details";

const MESSAGE_EVENTS = new Map<string, Role>([
  ["gen_ai.system.message", "system"],
  ["gen_ai.user.message", "user"],
  ["gen_ai.assistant.message", "assistant"],
  ["gen_ai.tool.message", "tool"],
]);

/** The older conventions send one event for each message, and one for each choice. */
export function messageEvent(name: string, body: unknown): MessageFields | undefined {
  const fields = isObject(body) ? body : { content: body };
  const role = MESSAGE_EVENTS.get(name);
  if (role) return { kind: "message", side: "input", messages: messagesOf({ role, ...fields }, role, 1) };
  if (name !== "gen_ai.choice" || Number(fields.index ?? 0) !== 0) return undefined;

  const { message = fields.content, tool_calls } = fields;
  const reply = { role: "assistant", tool_calls, ...(isObject(message) ? message : { content: message }) };
  const messages = messagesOf(reply, "assistant", 1);
  return { kind: "message", side: "output", messages, finish: nonEmptyString(fields.finish_reason) };
}
