/** The spans that `recordsOfTranscript` writes: an agent, and below it the history in one or more parts. */
import { GEN_AI } from "../contract/attributes.ts";
import { TRANSCRIPT_OFFSET, TRANSCRIPT_SCOPE } from "../transcripts/transcript.ts";
import { asArray } from "./content/json.ts";
import { messagesOf } from "./content/messages.ts";
import { spanDialect } from "./dialect.ts";
import { addFlaw } from "./fields/conversation.ts";

export const transcript = spanDialect({
  name: "transcript",
  matches: ({ scope }) => scope.name === TRANSCRIPT_SCOPE,
  read({ attributes }) {
    const offset = attributes.number(TRANSCRIPT_OFFSET);
    return offset === undefined ? undefined : { kind: "history", offset, model: attributes.text(GEN_AI.requestModel) };
  },
  refine(observation, { attributes }, depth) {
    observation.end = undefined;
    if (observation.kind === "agent" && !attributes.has(GEN_AI.agentName)) observation.agent = undefined;
    if (observation.kind !== "history") return;
    if (depth === "recent") {
      observation.partial = true;
      return;
    }
    const messages = attributes.json(GEN_AI.inputMessages);
    if (messages === undefined && attributes.has(GEN_AI.inputMessages)) addFlaw(observation, "cut_content");
    observation.turns = asArray(messages).map((message) => messagesOf(message, "user", 1));
  },
});
