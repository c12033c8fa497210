import type { Step } from "../../runs/step.ts";
import type { Detector } from "../detector.ts";
import { isListed, type MatchRule } from "../policy.ts";
import { quoted } from "../text/matching.ts";

/** The operator's own labels: each marks the steps for which all of its conditions hold. */
export const matchRules: Detector<string> = function* ({ run, rules, readable }) {
  for (const { label, when, severity, blame, message, fails_run } of rules.labels) {
    for (const step of run.steps) {
      if (!matches(step, when, readable)) continue;
      yield {
        label,
        step,
        severity: fails_run ? "error" : severity,
        basis: fails_run ? "fact" : "inference",
        blame,
        message: message ?? `${quoted(step.name)} matches the policy's rule for ${quoted(label)}`,
        evidence: { when },
      };
    }
  }
};

function matches(step: Step, when: MatchRule["when"], readable: boolean): boolean {
  const tool = step.kind === "tool" ? step : null;
  const model = step.kind === "model" ? step : null;
  const named = (pattern?: string, name?: string): boolean => !pattern || (!!name && isListed(name, [pattern]));
  const holds = (part?: string, text?: string | false | null): boolean =>
    !part || (!!text && text.toLowerCase().includes(part.toLowerCase()));
  return (
    named(when.tool, tool?.name) &&
    named(when.model, model?.model) &&
    holds(when.error, step.error && `${step.error.type} ${step.error.message}`) &&
    holds(when.arguments, readable && tool?.arguments) &&
    holds(when.result, readable && tool?.result) &&
    holds(when.reply, readable && model?.output?.text)
  );
}
