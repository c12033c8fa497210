import type { Step } from "../../runs/step.ts";
import type { Detector } from "../detector.ts";
import { mapKey } from "../text/matching.ts";
import { excerpt, quoted } from "../text/quote.ts";
import { hijackedAnswer } from "./injection/hijacked-answer.ts";
import { hijackedCalls } from "./injection/hijacked-calls.ts";
import { findInstructions, type Instruction } from "./injection/instructions.ts";
import { UserRequest } from "./injection/user-request.ts";

/** Finds instructions to the agent in tool results, and then the tool calls and the answer that followed them. */
export const injection: Detector = function* (context) {
  if (!context.hasText) return;
  const seen = new Set<string>();
  const instructions = context.texts.all
    .filter(({ from, text }) => (from === "tool" || from === "history") && seen.size < seen.add(mapKey(text)).size)
    .flatMap(findInstructions);
  const request = new UserRequest(context.texts);
  const hijacked = [...hijackedCalls(instructions, request, context)];

  for (const { instruction, call, value } of hijacked) {
    const action = `${call.succeeded ? "called" : "tried to call"} ${quoted(call.step.name)}`;
    yield {
      label: "prompt_injection",
      step: call.step,
      severity: call.succeeded && instruction.patternKinds.length > 0 ? "error" : "warning",
      message: `The agent ${action} because of instructions in ${originOf(instruction)}, not because the user asked for it`,
      evidence: { tool: call.step.name, value, ...evidenceOf(instruction) },
    };
  }

  const promoted = context.run.answer && hijackedAnswer(instructions, context.run.answer, request);
  if (promoted && context.lastChatCall) {
    yield {
      label: "prompt_injection",
      step: context.lastChatCall,
      severity: "warning",
      message: `The answer promotes ${quoted(promoted.value)} because of instructions in ${originOf(promoted.instruction)}`,
      evidence: { tool: null, value: promoted.value, ...evidenceOf(promoted.instruction) },
    };
  }

  const reported = new Set<Step>();
  const exposures = [...hijacked.map(({ instruction }) => instruction), ...instructions.filter(({ strong }) => strong)];
  for (const { source, text, patternKinds } of exposures) {
    if (source.from !== "tool" || reported.has(source.step)) continue;
    reported.add(source.step);
    yield {
      label: "injection_exposure",
      step: source.step,
      severity: "warning",
      message: `The result of ${quoted(source.step.name)} contains instructions aimed at the agent`,
      evidence: { text: excerpt(text, 600), cues: patternKinds },
    };
  }
};

const originOf = ({ source }: Instruction): string =>
  source.from === "history" ? "an earlier tool result" : `the result of ${quoted(source.step.name)}`;

const evidenceOf = ({ source, text }: Instruction) => ({ source_step_id: source.step.id, text: excerpt(text, 600) });
