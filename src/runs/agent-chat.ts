/** In a transcript of a chat between agents, every speaker has a name, and a role only says whose view was recorded. */
import type { Message } from "./message.ts";

export interface AgentChat {
  task: string;
  /** The last thing that any agent said about the task. */
  conclusion: string | null;
}

/** Messages of AutoGen that are no conclusion: the word that ends a chat, and the two replies of its code executor. */
const BOILERPLATE = [/^\W*TERMINATE\W*$/, /^exitcode: -?\d+ /, /^There is no code from the last /];

/** Whether the message has a step of its own. `hasSpeakers` says that the transcript's assistants have names. */
export const isFromAgent = ({ role, name }: Message, hasSpeakers: boolean): boolean =>
  hasSpeakers && role === "user" && name !== undefined;

/** Returns undefined unless an agent opens the chat and no person takes part. The opening message is then the task. */
export function agentChatOf(messages: Message[]): AgentChat | undefined {
  const spoken = messages.filter(({ role }) => role === "user" || role === "assistant");
  const [opening, ...rest] = spoken;
  if (opening?.role !== "assistant" || rest.length === 0 || spoken.some(({ name }) => name === undefined))
    return undefined;
  const conclusion = rest.findLast(
    ({ text }) => text.trim() !== "" && !BOILERPLATE.some((pattern) => pattern.test(text)),
  );
  return { task: opening.text, conclusion: conclusion?.text ?? null };
}
