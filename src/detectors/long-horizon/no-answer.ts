import { areCodingTools } from "../context/commands.ts";
import type { DetectorContext } from "../context/context.ts";
import { isFinalTool } from "../context/final-tools.ts";
import { isTodoTool } from "../context/todo-list.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { ANNOUNCES_ACTION } from "../text/announces-action.ts";
import { lastSentence } from "../text/last-sentence.ts";
import { excerpt, quoted } from "../text/quote.ts";

/** Finds a run that seems to have ended normally, but stopped in the middle of its work. */
export const noAnswer: Detector = function* (context) {
  const { run, ending, hasText, toolCalls, lastChatCall, rules } = context;
  if (ending !== "normal" || !hasText || !lastChatCall) return;
  const closingCalls = toolCalls.filter(({ requester }) => requester === lastChatCall);
  const last = closingCalls.at(-1);
  if (!last) {
    const announced = lastChatCall.tools?.length && lastChatCall.finishReason !== "length" && announcement(run.answer);
    if (!announced) return;
    yield {
      label: "no_answer",
      step: lastChatCall,
      severity: "error",
      message: `The agent's last reply stops short of what it announces: "${excerpt(announced, 100)}"`,
      evidence: { tool: null, reply: excerpt(announced, 300) },
    };
    return;
  }
  if (run.answer || closingCalls.some(({ step }) => isFinalTool(step.name, rules))) return;
  if (last.failure?.kind === "stopped" || !(rules.tools.final || stoppedMidway(last, context))) return;
  yield {
    label: "no_answer",
    step: last.step,
    severity: "error",
    message: `The run ended ${last.step.answered ? "after" : "during"} a call of ${quoted(last.step.name)}, without a final answer`,
    evidence: { tool: last.step.name, has_result: last.step.answered },
  };
};

/**
 * A write or a command that worked may be the whole job, as a purchase is. A lookup, a failed call and a call that never
 * returned cannot be.
 */
function stoppedMidway(last: ToolCallInfo, { run, toolCalls }: DetectorContext): boolean {
  const { step } = last;
  const earlier = toolCalls.filter((call) => call.requester !== last.requester && call.step.answered);
  // An application may run a single step on purpose, or take the call itself as the model's output.
  if (earlier.length === 0) return false;
  // Spans may leave out a call's result, or the tool that the caller runs itself. A transcript leaves out nothing.
  const isRoutine = earlier.some((call) => call.step.name === step.name && (step.answered || call.step.spanId !== ""));
  if (!run.dialects.includes("transcript") && !isRoutine) return false;
  if (!last.succeeded || last.effect === "read" || isTodoTool(step.name)) return true;
  // A coding agent reports on its work, unless its harness takes a command that hands the work in.
  const handsIn = /submit|complete|finish/i.test(step.arguments?.slice(0, 200) ?? "");
  return run.dialects.includes("transcript") && areCodingTools(last.requester?.tools) && !handsIn;
}

/** The reply's last sentence, if it leads up to an action or breaks off after its first words. */
function announcement(answer: string | null): string | undefined {
  const end = answer?.slice(-300).trimEnd() ?? "";
  if (/^(?:I['’](?:ve|ll|m)|I (?:have|will|am)|Let me|Let['’]s)$/.test(end.trim())) return end;
  if (!/(?::|\.\.\.|…)$/.test(end)) return undefined;
  const sentence = lastSentence(end);
  return ANNOUNCES_ACTION.test(sentence) && !/\b(?:you|your|please)\b/i.test(sentence) ? sentence : undefined;
}
