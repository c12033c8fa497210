import type { Step } from "../../runs/step.ts";
import { opensTurn } from "../context/tool-calls.ts";
import { isHandoff } from "../context/tool-effect.ts";
import type { Detector } from "../detector.ts";
import { keyOf, listed } from "../text/matching.ts";

export const handoffLoop: Detector = function* (context) {
  const { run, calls, rules } = context;
  const handoffs = calls.filter(({ step }) => isHandoff(step.name));
  if (handoffs.length === 0 && run.steps.every(({ agent }) => agent === run.steps[0]?.agent)) return;
  const handingOver = new Set(handoffs.map(({ requester }) => requester));
  const known = new Set<string>();
  const isNews = (text: string | null | undefined): boolean =>
    typeof text !== "string" || known.size < known.add(keyOf(text)).size;

  let passes = new Map<string, { step: Step; count: number }>();
  let speaker: string | undefined;
  for (const step of run.steps) {
    let pass: string | undefined;
    if (step.kind === "tool" && isHandoff(step.name)) {
      pass = keyOf(`${step.agent}\0${step.name}\0${/to_?[a-z]/i.test(step.name) ? "" : step.arguments}`);
      // Delegating is itself work when it comes back with something new.
      if (/^delegate/i.test(step.name) && isNews(step.result)) passes = new Map();
    } else if (step.kind === "tool") {
      if (isNews(step.result && `${step.arguments}\0${step.result}`)) passes = new Map();
    } else if (step.kind === "model" && !step.error) {
      const asked = opensTurn(step) && isNews(step.input?.at(-1)?.text);
      if (asked || (!handingOver.has(step) && isNews(step.output?.text))) passes = new Map();
      if (handoffs.length === 0 && speaker !== undefined && speaker !== step.agent) pass = `${speaker}\0${step.agent}`;
      speaker = step.agent;
    }
    if (pass === undefined) continue;
    const seen = passes.get(pass) ?? { step, count: 0 };
    passes.set(pass, seen);
    if (++seen.count < rules.thresholds.handoff_repeats || passes.size < 2) continue;
    const parties = [...passes.values()].map(({ step }) => step.agent);
    const agents = [...new Set(parties)];
    yield {
      label: "handoff_loop",
      step: seen.step,
      severity: "error",
      message: `The task went round ${listed(agents)} ${seen.count} times with no work done in between`,
      evidence: { agents: agents.slice(0, 20), rounds: seen.count },
    };
    return;
  }
};
