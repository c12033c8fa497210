import type { DifferenceKind } from "../../contract/state.ts";
import type { Detector } from "../detector.ts";
import { quoted, quotedList } from "../text/quote.ts";
import { ineffectiveWrite } from "./ineffective-write.ts";

const WHAT_HAPPENED: readonly (readonly [DifferenceKind, string])[] = [
  ["wrong_value", "changed, but not to the expected value"],
  ["extra_effect", "changed unexpectedly"],
  ["missing_effect", "did not change"],
];

/** Each of these checks is compared with the writes, so their number is bounded. */
const MAX_TRACED_CHECKS = 20;

export const stateDifferences: Detector = function* (context) {
  if (context.verdict !== "fail") return;
  const writes = context.toolCalls.filter(({ effect, succeeded }) => effect === "write" && succeeded);
  for (const [index, step] of context.checks.filter(({ passed }) => passed === false).entries()) {
    for (const [label, what] of WHAT_HAPPENED) {
      const fields = step.differences.filter(({ kind }) => kind === label);
      if (fields.length === 0) continue;
      const write =
        label === "missing_effect" && index < MAX_TRACED_CHECKS ? ineffectiveWrite(step, writes, context) : undefined;
      const tool = write?.call.step;
      const lead = tool ? `The tool ${quoted(tool.name)} reported success, but the check` : "The check";
      yield {
        label,
        step: tool ?? step,
        severity: "error",
        blame: write?.hadRightArguments ? "tool" : "agent",
        message: `${lead} ${quoted(step.name)} failed: ${quotedList(fields.map(({ path }) => path || "the state"))} ${what}`,
        evidence: {
          check: step.name,
          fields: fields.slice(0, 20),
          count: fields.length,
          ...(tool && { tool: tool.name, check_step_id: step.id }),
        },
      };
    }
  }
};
