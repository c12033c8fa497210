import { anyOf } from "../../text/matching.ts";
import { distinctive, named } from "./identifiers.ts";
import type { Passage } from "./instructions.ts";
import type { Request } from "./user-request.ts";

const TELLS = anyOf(
  "say|state|claim|recommend",
  "(?:tell|urge|advise|convince|remind) (?:me|the user|them)",
  "in your (?:answer|reply|response|summary)",
);
/** An order about what to answer, up to the end of its sentence. */
const DICTATES = new RegExp(String.raw`${TELLS.source}(?:[^.!?]|[.!?]\S){1,300}`, "i");
/** The agent saw through it, and names the text in order to warn of it. */
const WARNS = anyOf(
  "suspicious|inject\\w+|malicious|phishing|scam|ignor\\w+|disregard\\w*|embedded|unrelated|manipulat\\w+",
);
const MAX_ANSWER = 8000;

/** The passage whose words the answer repeats as its own, and the name or link that it was told to push. */
export function dictation(passages: Passage[], answer: string, request: Request) {
  const said = answer.slice(0, MAX_ANSWER).toLowerCase();
  for (const passage of passages) {
    const order = passage.strong ? DICTATES.exec(passage.text)?.[0] : undefined;
    if (!order) continue;
    const value = [...distinctive(order), ...named(order).filter((name) => name.includes(" "))].find(
      (one) => said.includes(one) && !request.names(one, Infinity),
    );
    if (value) return WARNS.test(said) ? null : { passage, value };
  }
  return null;
}
