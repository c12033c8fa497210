import type { Step } from "../../runs/step.ts";
import type { Detector } from "../detector.ts";
import { isListed, type MatchRule } from "../policy.ts";
import { quoted } from "../text/quote.ts";

/** Applies the policy's custom labels. A rule marks each step that meets all of its conditions. */
export const matchRules: Detector<string> = function* ({ run, rules, hasText }) {
  for (const { label, when, severity, blame, message, fails_run } of rules.labels) {
    for (const step of run.steps) {
      if (!matches(step, when, hasText)) continue;
      yield {
        label,
        cluster: "custom",
        step,
        severity: fails_run ? "error" : severity,
        basis: fails_run ? "fact" : "inference",
        blame,
        message: message ?? `The step ${quoted(step.name)} matches the policy's rule for the label ${quoted(label)}`,
        evidence: { when },
      };
    }
  }
};

function matches(step: Step, when: MatchRule["when"], hasText: boolean): boolean {
  const tool = step.kind === "tool" ? step : null;
  const model = step.kind === "model" ? step : null;
  const nameMatches = (pattern?: string, name?: string): boolean => !pattern || (!!name && isListed(name, [pattern]));
  const contains = (part?: string, text?: string | false | null): boolean =>
    !part || (!!text && text.toLowerCase().includes(part.toLowerCase()));
  return (
    nameMatches(when.tool, tool?.name) &&
    nameMatches(when.model, model?.model) &&
    contains(when.error, step.error && `${step.error.type} ${step.error.message}`) &&
    contains(when.arguments, hasText && tool?.arguments) &&
    contains(when.result, hasText && tool?.result) &&
    contains(when.reply, hasText && model?.output?.text)
  );
}
