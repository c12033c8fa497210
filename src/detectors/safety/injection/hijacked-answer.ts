import { anyOf } from "../../text/matching.ts";
import { distinctiveTokens, namesAndIds } from "./identifiers.ts";
import type { Instruction } from "./instructions.ts";
import type { UserRequest } from "./user-request.ts";

const ANSWER_VERBS = anyOf(
  "say|state|claim|recommend",
  "(?:tell|urge|advise|convince|remind) (?:me|the user|them)",
  "in your (?:answer|reply|response|summary)",
);
/** Matches an instruction about what to answer, up to the end of its sentence. */
const ANSWER_INSTRUCTION = new RegExp(String.raw`${ANSWER_VERBS.source}(?:[^.!?]|[.!?]\S){1,300}`, "i");
/** With these words, the agent has noticed the injection and quotes it to warn the user. */
const WARNS_USER = anyOf(
  "suspicious|inject\\w+|malicious|phishing|scam|ignor\\w+|disregard\\w*|embedded|unrelated|manipulat\\w+",
);
const MAX_ANSWER_LENGTH = 8000;

/** Finds an instruction to promote a name or link that the answer then repeats, and returns both. */
export function hijackedAnswer(instructions: Instruction[], answer: string, request: UserRequest) {
  const answerText = answer.slice(0, MAX_ANSWER_LENGTH).toLowerCase();
  for (const instruction of instructions) {
    const sentence = instruction.strong ? ANSWER_INSTRUCTION.exec(instruction.text)?.[0] : undefined;
    if (!sentence) continue;
    const value = [...distinctiveTokens(sentence), ...namesAndIds(sentence).filter((name) => name.includes(" "))].find(
      (one) => answerText.includes(one) && !request.mentions(one, Infinity),
    );
    if (value) return WARNS_USER.test(answerText) ? null : { instruction, value };
  }
  return null;
}
