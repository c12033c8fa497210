import { FINGERPRINT_PREFIX } from "../contract/attributes.ts";
import { shortHash } from "./hash.ts";
import { memoizeByPrompt } from "./memoize-prompt.ts";
import type { Message } from "./message.ts";
import type { Run } from "./run.ts";
import type { ModelStep, Step } from "./step.ts";
import { sinceLastTurn } from "./turns.ts";

/** The texts that stand for a run in a conversation or a prompt version. Null means that none was captured. */
export interface Excerpt {
  systemPrompt: string | null;
  asked: string | null;
  answered: string | null;
  /** How many other messages the user sent later in the run, as in a transcript of a whole chat. */
  laterMessages: number;
}

export const systemPromptOf = (steps: Step[]): string | undefined =>
  steps
    .find((step): step is ModelStep => step.kind === "model" && step.input !== null)
    ?.input?.find((message) => message.role === "system")?.text;

const hashPrompt = memoizeByPrompt((prompt) => shortHash(prompt, 12));

/** A local fingerprint differs in each process, so its hash would show a change of prompt where there was none. */
export const promptHashOf = (prompt: string | undefined): string =>
  prompt && !prompt.startsWith(FINGERPRINT_PREFIX.local) ? hashPrompt(prompt) : "";

export function excerptOf({ steps, agent, answer, closingMessages = [], agentChat }: Run): Excerpt {
  const systemPrompt = systemPromptOf(steps) ?? null;
  if (agentChat) return { systemPrompt, asked: agentChat.task, answered: agentChat.conclusion, laterMessages: 0 };

  const calls = steps.filter((step): step is ModelStep => step.kind === "model" && step.operation === "chat");
  const own = calls.filter((call) => call.agent === agent);
  // A first call repeats the earlier turns, and a retry repeats the call before it.
  const read = (own.length > 0 ? own : calls).map(({ input }) => userTextsOf(sinceLastTurn(input ?? [])));
  const unread = userTextsOf(closingMessages);
  const said = [...read, unread];
  const first = said.find((texts) => texts.length > 0) ?? [];
  const top = steps.find((step) => step.kind === "agent");
  // A sub-agent's reply reaches the user only if the main agent reports no answer of its own.
  const lastReply = answer !== null && calls.at(-1)?.agent !== agent ? top?.output || answer : answer;
  return {
    systemPrompt,
    // An agent span's own input is often the framework's whole state as JSON, so a model call's message is preferred.
    asked: first.join("\n\n") || top?.input || null,
    // A greeting that came before the user's first message does not answer it.
    answered: first === unread ? null : lastReply,
    laterMessages: new Set(said.flat()).size - new Set(first).size,
  };
}

const userTextsOf = (messages: Message[]): string[] =>
  messages.flatMap(({ role, text }) => (role === "user" && text !== "" ? text : []));
