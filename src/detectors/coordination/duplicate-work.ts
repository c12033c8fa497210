import type { ToolCallInfo } from "../context/tool-calls.ts";
import { isHandoff } from "../context/tool-effect.ts";
import type { Detector } from "../detector.ts";
import { quoted, quotedList } from "../text/quote.ts";

/** Agents do not share a context, so it is normal for them to repeat one or two of each other's reads. */
const MIN_DUPLICATE_READS = 3;

export const duplicateWork: Detector = function* ({ toolCalls }) {
  if (toolCalls.every(({ step }) => step.agent === toolCalls[0]?.step.agent)) return;
  const firstCalls = new Map<string, ToolCallInfo>();
  const duplicateReads = new Map<string, ToolCallInfo>();
  for (const call of toolCalls) {
    const { step } = call;
    if (!call.succeeded || !step.agent || step.arguments === null || isHandoff(step.name)) continue;
    const first = firstCalls.get(call.signature) ?? call;
    firstCalls.set(call.signature, first);
    if (first.step.agent === step.agent) continue;
    if (call.effect === "write") {
      yield {
        label: "duplicate_work",
        step,
        severity: "error",
        message: `The agent ${quoted(step.agent)} repeated a write with ${quoted(step.name)} that the agent ${quoted(first.step.agent)} had already made`,
        evidence: { tools: [step.name], agents: [first.step.agent, step.agent], first_step_id: first.step.id },
      };
    } else if (step.result !== null && step.result === first.step.result) duplicateReads.set(call.signature, call);
  }

  const repeated = [...duplicateReads.values()].map(({ step }) => step);
  const [step] = repeated;
  if (!step || repeated.length < MIN_DUPLICATE_READS) return;
  const tools = [...new Set(repeated.map(({ name }) => name))];
  yield {
    label: "duplicate_work",
    step,
    severity: "warning",
    message: `${repeated.length} calls to ${quotedList(tools)} fetched results that another agent had already fetched`,
    evidence: { tools: tools.slice(0, 20), count: repeated.length },
  };
};
