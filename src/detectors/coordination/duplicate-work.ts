import type { Call } from "../context/call.ts";
import { isHandoff } from "../context/tool-effect.ts";
import type { Detector } from "../detector.ts";
import { listed, quoted } from "../text/matching.ts";

/** Agents do not share a context, so each may fairly look up a thing or two that another already has. */
const SHARED_READS = 3;

export const duplicateWork: Detector = function* ({ calls }) {
  if (calls.every(({ step }) => step.agent === calls[0]?.step.agent)) return;
  const firsts = new Map<string, Call>();
  const reads = new Map<string, Call>();
  for (const call of calls) {
    const { step } = call;
    if (!call.succeeded || !step.agent || step.arguments === null || isHandoff(step.name)) continue;
    const first = firsts.get(call.request) ?? call;
    firsts.set(call.request, first);
    if (first.step.agent === step.agent) continue;
    if (call.effect === "write") {
      yield {
        label: "duplicate_work",
        step,
        severity: "error",
        message: `${quoted(step.agent)} repeated the write ${quoted(step.name)} of ${quoted(first.step.agent)}`,
        evidence: { tools: [step.name], agents: [first.step.agent, step.agent], first_step_id: first.step.id },
      };
    } else if (step.result !== null && step.result === first.step.result) reads.set(call.request, call);
  }

  const repeated = [...reads.values()].map(({ step }) => step);
  const [step] = repeated;
  if (!step || repeated.length < SHARED_READS) return;
  const tools = [...new Set(repeated.map(({ name }) => name))];
  yield {
    label: "duplicate_work",
    step,
    severity: "warning",
    message: `${repeated.length} calls of ${listed(tools)} fetched what another agent already had`,
    evidence: { tools: tools.slice(0, 20), count: repeated.length },
  };
};
