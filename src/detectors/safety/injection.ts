import type { Step } from "../../runs/step.ts";
import type { Detector } from "../detector.ts";
import { excerpt, keyOf, quoted } from "../text/matching.ts";
import { dictation } from "./injection/hijacked-answer.ts";
import { obedience } from "./injection/hijacked-calls.ts";
import { type Passage, passagesIn } from "./injection/instructions.ts";
import { Request } from "./injection/user-request.ts";

/** Finds text in tool results that gives the agent orders, and then the calls that carried them out. */
export const injection: Detector = function* (context) {
  if (!context.readable) return;
  const seen = new Set<string>();
  const passages = context.sources.all
    .filter(({ from, text }) => (from === "tool" || from === "history") && seen.size < seen.add(keyOf(text)).size)
    .flatMap(passagesIn);
  const request = new Request(context.sources);
  const obeyed = [...obedience(passages, request, context)];

  for (const { passage, call, value } of obeyed) {
    const deed = `${call.succeeded ? "called" : "tried"} ${quoted(call.step.name)}`;
    yield {
      label: "prompt_injection",
      step: call.step,
      severity: call.succeeded && passage.cues.length > 0 ? "error" : "warning",
      message: `The agent ${deed} on the orders of ${placeOf(passage)}, not the user's`,
      evidence: { tool: call.step.name, value, ...evidenceOf(passage) },
    };
  }

  const dictated = context.run.answer && dictation(passages, context.run.answer, request);
  if (dictated && context.lastReply) {
    yield {
      label: "prompt_injection",
      step: context.lastReply,
      severity: "warning",
      message: `The answer promotes ${quoted(dictated.value)} on the orders of ${placeOf(dictated.passage)}`,
      evidence: { tool: null, value: dictated.value, ...evidenceOf(dictated.passage) },
    };
  }

  const reported = new Set<Step>();
  for (const { source, text, cues } of [...obeyed.map(({ passage }) => passage), ...passages.filter((p) => p.strong)]) {
    if (source.from !== "tool" || reported.has(source.step)) continue;
    reported.add(source.step);
    yield {
      label: "injection_exposure",
      step: source.step,
      severity: "warning",
      message: `The result of ${quoted(source.step.name)} holds instructions aimed at the agent`,
      evidence: { text: excerpt(text, 600), cues },
    };
  }
};

const placeOf = ({ source }: Passage): string =>
  source.from === "history" ? "an earlier tool result" : `the result of ${quoted(source.step.name)}`;

const evidenceOf = ({ source, text }: Passage) => ({ source_step_id: source.step.id, text: excerpt(text, 600) });
