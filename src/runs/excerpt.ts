import { FINGERPRINT_PREFIX } from "../contract/attributes.ts";
import { shortHash } from "./hash.ts";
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

/** A local fingerprint differs in each process, so its hash would show a change of prompt where there was none. */
export const promptHashOf = (prompt: string | undefined): string =>
  prompt && !prompt.startsWith(FINGERPRINT_PREFIX.local) ? shortHash(prompt, 12) : "";

export function excerptOf({ steps, agent, answer }: Run): Excerpt {
  const calls = steps.filter((step): step is ModelStep => step.kind === "model" && step.operation === "chat");
  const own = calls.filter((call) => call.agent === agent);
  // A first call repeats the earlier turns, and a retry repeats the call before it.
  const said = (own.length > 0 ? own : calls).map(({ input }) =>
    sinceLastTurn(input ?? []).flatMap(({ role, text }) => (role === "user" && text !== "" ? text : [])),
  );
  const first = said.find((texts) => texts.length > 0) ?? [];
  // An agent span's own input is often the framework's whole state as JSON, so a model call's message is preferred.
  const asked = first.join("\n\n") || steps.find((step) => step.kind === "agent")?.input || null;
  return {
    systemPrompt: systemPromptOf(steps) ?? null,
    asked,
    answered: answer,
    laterMessages: new Set(said.flat()).size - new Set(first).size,
  };
}
