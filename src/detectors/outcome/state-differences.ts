import type { DifferenceKind } from "../../contract/state.ts";
import type { Detector } from "../detector.ts";
import { quoted, quotedList } from "../text/quote.ts";

const WHAT_HAPPENED: readonly (readonly [DifferenceKind, string])[] = [
  ["wrong_value", "changed, but not to the expected value"],
  ["extra_effect", "changed unexpectedly"],
  ["missing_effect", "did not change"],
];

export const stateDifferences: Detector = function* ({ checks }) {
  for (const step of checks) {
    if (step.passed !== false) continue;
    for (const [label, what] of WHAT_HAPPENED) {
      const fields = step.differences.filter(({ kind }) => kind === label);
      if (fields.length === 0) continue;
      yield {
        label,
        step,
        severity: "error",
        message: `The check ${quoted(step.name)} failed: ${quotedList(fields.map(({ path }) => path || "the state"))} ${what}`,
        evidence: { check: step.name, fields: fields.slice(0, 20), count: fields.length },
      };
    }
  }
};
