import type { Step } from "../../runs/step.ts";
import { startsUserTurn } from "../context/tool-calls.ts";
import { isHandoff } from "../context/tool-effect.ts";
import type { Detector } from "../detector.ts";
import { mapKey } from "../text/matching.ts";
import { quotedList } from "../text/quote.ts";

/** Counts repeats of the same handoff. Any progress, such as a new tool result or message, resets the counts. */
export const handoffLoop: Detector = function* (context) {
  const { run, toolCalls, rules } = context;
  const handoffCalls = toolCalls.filter(({ step }) => isHandoff(step.name));
  if (handoffCalls.length === 0 && run.steps.every(({ agent }) => agent === run.steps[0]?.agent)) return;
  const handoffRequesters = new Set(handoffCalls.map(({ requester }) => requester));
  const seenTexts = new Set<string>();
  const isNewText = (text: string | null | undefined): boolean =>
    typeof text !== "string" || seenTexts.size < seenTexts.add(mapKey(text)).size;

  let idleHandoffs = new Map<string, { step: Step; count: number }>();
  let previousAgent: string | undefined;
  for (const step of run.steps) {
    let handoffKey: string | undefined;
    if (step.kind === "tool" && isHandoff(step.name)) {
      handoffKey = mapKey(`${step.agent}\0${step.name}\0${/to_?[a-z]/i.test(step.name) ? "" : step.arguments}`);
      // A delegation that returns a new result counts as progress.
      if (/^delegate/i.test(step.name) && isNewText(step.result)) idleHandoffs = new Map();
    } else if (step.kind === "tool") {
      if (isNewText(step.result && `${step.arguments}\0${step.result}`)) idleHandoffs = new Map();
    } else if (step.kind === "model" && !step.error) {
      const hasNewUserMessage = startsUserTurn(step) && isNewText(step.input?.at(-1)?.text);
      if (hasNewUserMessage || (!handoffRequesters.has(step) && isNewText(step.output?.text))) idleHandoffs = new Map();
      if (handoffCalls.length === 0 && previousAgent !== undefined && previousAgent !== step.agent)
        handoffKey = `${previousAgent}\0${step.agent}`;
      previousAgent = step.agent;
    }
    if (handoffKey === undefined) continue;
    const handoff = idleHandoffs.get(handoffKey) ?? { step, count: 0 };
    idleHandoffs.set(handoffKey, handoff);
    if (++handoff.count < rules.thresholds.handoff_repeats || idleHandoffs.size < 2) continue;
    const agents = [...new Set([...idleHandoffs.values()].map(({ step }) => step.agent))];
    yield {
      label: "handoff_loop",
      step: handoff.step,
      severity: "error",
      message: `The agents ${quotedList(agents)} handed the task to each other for ${handoff.count} rounds without making progress`,
      evidence: { agents: agents.slice(0, 20), rounds: handoff.count },
    };
    return;
  }
};
