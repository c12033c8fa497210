/** The conventions' log events, which hold the content of the span that they were written in. */
import { asString, parseJson } from "../otlp/attributes.ts";
import { DETAILS_EVENT, messageEvent } from "./content/message-events.ts";
import { eventNameOf, logDialect } from "./dialect.ts";
import { firstText, STANDARD_NAMES } from "./fields/names.ts";

export const genaiEvents = logDialect({
  name: "genai",
  matches: () => true,
  kind: (log) => (eventNameOf(log) === DETAILS_EVENT ? "model" : "frame"),
  read(log) {
    const name = eventNameOf(log);
    if (!name.startsWith("gen_ai.")) return undefined;
    const body = asString(log.body);
    return messageEvent(name, log.attributes.json("gen_ai.event.content") ?? parseJson(body) ?? body);
  },
  // Without a trace id, the turns of a conversation cannot be told apart, so the whole conversation is one trace.
  turnKeyOf: (log) =>
    eventNameOf(log) === DETAILS_EVENT
      ? firstText(log.attributes, [...STANDARD_NAMES.conversationId, ...STANDARD_NAMES.responseId])
      : undefined,
  refine(observation, { attributes }) {
    // Some emitters send the request in one event and the response in another.
    if (observation.kind === "model" && observation.output && !observation.input) observation.continues = true;
    if (observation.name !== "gen_ai.client.operation.exception") return;
    const attribute = (key: string) => attributes.text(`exception.${key}`) ?? "";
    observation.error ??= { type: attribute("type"), message: attribute("message"), status: null };
  },
});
