/** An outside evaluator's score: the event `gen_ai.evaluation.result`, or a span with its attributes. */
import { GEN_AI, RUNLIGHT } from "../contract/attributes.ts";
import { anyDialect } from "./dialect.ts";

/** These labels mean the same for every evaluator. For any other score, the policy decides whether it passes. */
const VERDICTS = new Map([
  ["pass", true],
  ["passed", true],
  ["correct", true],
  ["fail", false],
  ["failed", false],
  ["incorrect", false],
]);

export const evaluation = anyDialect({
  name: "evaluation",
  // A judge's own model call may carry the name of the evaluation that it serves.
  matches: ({ attributes, signal }) =>
    attributes.has(GEN_AI.evaluationName) && (signal === "log" || !attributes.has(GEN_AI.inputTokens)),
  read({ attributes }) {
    const label = attributes.text("gen_ai.evaluation.score.label") ?? "";
    return {
      kind: "check",
      check: attributes.text(GEN_AI.evaluationName) ?? "",
      passed: attributes.boolean(RUNLIGHT.checkPassed) ?? VERDICTS.get(label.toLowerCase()),
      score: {
        value: attributes.number("gen_ai.evaluation.score.value") ?? null,
        label,
        explanation: attributes.text("gen_ai.evaluation.explanation") ?? "",
      },
      targetRunId: attributes.text(RUNLIGHT.targetRunId) || undefined,
      responseId: attributes.text(GEN_AI.responseId) || undefined,
    };
  },
});
