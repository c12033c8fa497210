import type { Message } from "./message.ts";

/** The index range of the last consecutive assistant messages. Both ends are 0 if there is no assistant message. */
export function lastTurn(messages: Message[]): { from: number; to: number } {
  const to = messages.findLastIndex((message) => message.role === "assistant") + 1;
  let from = to;
  while (from > 0 && messages[from - 1]?.role === "assistant") from--;
  return { from, to };
}

export const sinceLastTurn = (messages: Message[]): Message[] => messages.slice(lastTurn(messages).to);
