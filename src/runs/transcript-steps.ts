/** A transcript has no spans for its steps, so an observation is inferred from each of its messages. */
import { agentChatOf, isFromAgent } from "./agent-chat.ts";
import type { Message } from "./message.ts";
import type { CommonFields, KindFields, Observation, ObservationOf } from "./observation.ts";
import type { Run } from "./run.ts";
import { sinceLastTurn } from "./turns.ts";

/** Adds the observations that are inferred from `history` observations. Each id is `m` and the message's index. */
export function withHistorySteps(observations: Observation[]): Observation[] {
  const parts = historyParts(observations);
  const [first] = parts;
  if (!first) return observations;

  const numbered = parts.flatMap(({ turns = [], offset }) =>
    turns.flatMap((messages, index) => messages.map((message, part) => ({ message, index: offset + index, part }))),
  );
  const hasSpeakers = numbered.some(({ message }) => message.role === "assistant" && message.name !== undefined);
  const steps: Observation[] = [];
  let newMessages: Message[] = [];
  let speaker: string | undefined;
  for (const [sequence, { message, index, part }] of numbered.entries()) {
    const common = commonFieldsOf(first, part === 0 ? `m${index}` : `m${index}-${part}`, sequence);
    const add = (fields: KindFields & Pick<CommonFields, "error">) => steps.push(Object.assign(common, fields));
    if (message.role === "assistant") {
      add({ kind: "model", agent: message.name, model: first.model, input: newMessages, output: message });
      newMessages = [];
      speaker = message.name;
      continue;
    }
    newMessages.push(message);
    if (message.role === "tool") {
      add({
        kind: "tool",
        agent: speaker,
        tool: message.name ?? "",
        callId: message.callId,
        result: message.text,
        error: message.failed ? errorFromResult(message.text) : undefined,
      });
    } else if (isFromAgent(message, hasSpeakers)) {
      // In a chat between agents, the other agents have the role `user`. Nothing shows that a model wrote the message.
      common.name = message.name ?? "";
      add({ kind: "other", agent: message.name, output: message.text });
    }
  }
  const messages = numbered.map(({ message }) => message);
  const input = agentChatOf(messages)?.task ?? messages.find(({ role }) => role === "user")?.text;
  return observations.map((one): Observation => (one.kind === "agent" ? { ...one, input } : one)).concat(steps);
}

/** What a transcript says beyond its steps. It is empty if the observations are not a transcript's. */
export function transcriptFieldsOf(observations: Observation[]): Pick<Run, "closingMessages" | "agentChat"> {
  const parts = historyParts(observations);
  if (parts.length === 0) return {};
  const messages = parts.flatMap(({ turns = [] }) => turns.flat());
  return { closingMessages: sinceLastTurn(messages), agentChat: agentChatOf(messages) };
}

const historyParts = (observations: Observation[]): ObservationOf<"history">[] =>
  observations.filter((part) => part.kind === "history").sort((a, b) => a.offset - b.offset);

export const errorFromResult = (result: string) => ({ type: "", message: result.slice(0, 4000), status: null });

function commonFieldsOf(
  { version, parent, scope, dialect, start }: ObservationOf<"history">,
  id: string,
  sequence: number,
) {
  return {
    version,
    id,
    parent,
    name: "",
    scope,
    dialect,
    start,
    sequence,
    inferred: true,
    facts: {},
  } satisfies CommonFields;
}
