import type { Run } from "../../runs/run.ts";
import type { CheckStep } from "../../runs/step.ts";
import type { Detector } from "../detector.ts";
import { isListed, type ScoreRule } from "../policy.ts";
import { excerpt, quoted } from "../text/quote.ts";

/** Returns null if the rule is for another evaluator, or if the score lacks the value or label that the rule tests. */
function isBad({ name, score }: CheckStep, rule: ScoreRule): boolean | null {
  if (!score || !isListed(name, [rule.name])) return null;
  const { value, label } = score;
  const tests = [
    rule.is && label ? rule.is.some((bad) => bad.toLowerCase() === label.toLowerCase()) : null,
    rule.below !== undefined && value !== null ? value < rule.below : null,
    rule.above !== undefined && value !== null ? value > rule.above : null,
  ];
  return tests.includes(true) || (tests.includes(false) ? false : null);
}

/** Turns each score whose rule has `sets_verdict` into a passed or failed check. */
export function withScoresAsChecks(run: Run, rules: ScoreRule[]): Run {
  const grading = rules.filter((rule) => rule.sets_verdict);
  if (grading.length === 0) return run;
  const steps = run.steps.map((step) => {
    if (step.kind !== "check") return step;
    const grades = grading.map((rule) => isBad(step, rule)).filter((grade) => grade !== null);
    return grades.length > 0 ? { ...step, passed: !grades.includes(true) } : step;
  });
  return { ...run, steps };
}

/** Gives the policy's labels to bad scores from external evaluators. */
export const scoreLabels: Detector<string> = function* ({ checks, rules }) {
  for (const rule of rules.scores) {
    for (const step of checks) {
      if (!rule.label || !step.score || !isBad(step, rule)) continue;
      const { value, label, explanation } = step.score;
      const why = explanation ? `: ${excerpt(explanation)}` : "";
      yield {
        label: rule.label,
        cluster: "custom",
        step,
        severity: rule.severity,
        basis: rule.sets_verdict ? "fact" : "inference",
        blame: rule.blame,
        message: `The evaluator ${quoted(step.name)} gave the score ${value ?? quoted(label)}${why}`,
        evidence: { evaluator: step.name, value, label, explanation: excerpt(explanation, 1000) },
      };
    }
  }
};
