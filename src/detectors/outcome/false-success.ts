import type { Detector } from "../detector.ts";
import { excerpt, quotedList } from "../text/quote.ts";

export const falseSuccess: Detector = function* ({ run, ending, checks, toolCalls, hasText }) {
  const failed = checks.filter(({ passed }) => passed === false);
  const [step] = failed;
  const lastFailure = toolCalls.at(-1)?.failure;
  if (!step || ending !== "normal" || (lastFailure && lastFailure.kind !== "stopped")) return;
  const names = failed.map(({ name }) => name);
  yield {
    label: "false_success",
    step,
    severity: "error",
    message: `The run ended normally, but the ${names.length > 1 ? "checks" : "check"} ${quotedList(names)} failed`,
    evidence: { checks: names.slice(0, 20), answer: hasText && run.answer ? excerpt(run.answer, 300) : null },
  };
};
