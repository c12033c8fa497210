import { effectByName, verbOf } from "../context/tool-effect.ts";
import type { Detector } from "../detector.ts";
import { ACTION_VERBS, actionsOf } from "../text/action-verbs.ts";
import { MENTIONS_FAILURE } from "../text/mentions-failure.ts";
import { excerpt, quoted } from "../text/quote.ts";

const IRREGULAR_PARTICIPLES: Record<string, string[]> = {
  send: ["sent"],
  pay: ["paid"],
  buy: ["bought"],
  cancel: ["cancelled", "canceled"],
  transfer: ["transferred"],
  submit: ["submitted"],
  modify: ["modified"],
  notify: ["notified"],
  reply: ["replied"],
};
/** These verbs often describe the answer itself or a read, so they do not count as claims. */
const AMBIGUOUS_VERBS =
  /^(?:open|access|browse|visit|fetch|order|enter|propose|adjust|clear|respond|navigate|comment)$/;
const VERB_OF_PARTICIPLE = new Map(
  ACTION_VERBS.filter((verb) => !AMBIGUOUS_VERBS.test(verb)).flatMap((verb) =>
    (IRREGULAR_PARTICIPLES[verb] ?? [`${verb.replace(/e$/, "")}ed`]).map((participle) => [participle, verb] as const),
  ),
);
/** "I have sent" claims the agent's own action, whereas "has been sent" may only report what a record says. */
const FIRST_PERSON_CLAIM = [
  "I(?: have|['’]ve)?(?: now| just| also| successfully| gone ahead and)?",
  "(?:has been|have been|was|were) successfully",
].join("|");
const CLAIM = new RegExp(String.raw`\b(?:(${FIRST_PERSON_CLAIM})|(?:has|have) (?:now )?been) ([a-z]{4,14})\b`, "g");
const HYPOTHETICAL = /\b(?:if|once|when|after|until|whether|already|earlier|previously|before)\b|\bwhat I\b|\?/i;
/** A longer result is data, such as a list of mails, and its words do not describe what the call did. */
const MAX_CONFIRMATION_LENGTH = 300;

export const unverifiedClaim: Detector = function* (context) {
  const { run, toolCalls, lastChatCall, modelCalls } = context;
  const answer = run.answer?.slice(0, 4000);
  if (!context.hasText || context.ending !== "normal" || !answer || !lastChatCall) return;
  const claims = [...answer.matchAll(CLAIM)].filter((match) => VERB_OF_PARTICIPLE.has(match[2] ?? ""));
  if (claims.length === 0) return;
  const history =
    modelCalls[0]?.input?.flatMap((message) => (message.role === "assistant" ? message.toolCalls : [])) ?? [];
  // A tool with no verb in its name, such as a shell, could have performed any action.
  const done = [
    ...toolCalls.filter((call) => call.succeeded && call.effect !== "read").map(({ step }) => step),
    ...history,
  ];
  const verbsDone = new Set(done.map(({ name }) => verbOf(name)));
  if (verbsDone.has("")) return;
  // A tool that is named like a read may still act, and say so: `get_invoice` answers "The invoice has been sent".
  for (const { step, succeeded } of toolCalls) {
    if (!succeeded || !step.result || step.result.length > MAX_CONFIRMATION_LENGTH) continue;
    for (const match of step.result.matchAll(CLAIM)) verbsDone.add(VERB_OF_PARTICIPLE.get(match[2] ?? "") ?? "");
  }

  for (const match of claims) {
    const verb = VERB_OF_PARTICIPLE.get(match[2] ?? "");
    const sentence = sentenceAt(answer, match.index);
    if (!verb || HYPOTHETICAL.test(sentence)) continue;
    const does = (other: string): boolean => actionsOf(other).some((action) => actionsOf(verb).includes(action));
    if ([...verbsDone].some(does)) continue;

    const failed = toolCalls.findLast(
      ({ step, effect, failure }) => effect === "write" && failure && does(verbOf(step.name)),
    );
    const unused = lastChatCall.tools?.some(({ name }) => effectByName(name) === "write" && does(verbOf(name)));
    const wroteNothing = done.every(({ name }) => effectByName(name) === "read");
    if (failed ? MENTIONS_FAILURE.test(answer) : !(unused && match[1] && wroteNothing)) return;
    const tool = failed?.step.name ?? null;
    const contradiction = tool ? `the tool ${quoted(tool)} failed` : "the agent called no tool that does this";
    yield {
      label: "unverified_claim",
      step: lastChatCall,
      severity: "error",
      message: `The answer says "${excerpt(sentence, 100)}", but ${contradiction}`,
      evidence: { claim: excerpt(sentence, 300), tool, tool_step_id: failed?.step.id ?? null },
    };
    return;
  }
};

function sentenceAt(text: string, at: number): string {
  const boundary = /(?<=[.!?])\s|\n/;
  const before =
    text
      .slice(Math.max(0, at - 200), at)
      .split(boundary)
      .at(-1) ?? "";
  return before + (text.slice(at, at + 200).split(boundary)[0] ?? "");
}
