import type { DifferenceKind } from "../../contract/state.ts";
import type { Detector } from "../detector.ts";
import { quoted, quotedList } from "../text/quote.ts";

const WHAT_HAPPENED: readonly (readonly [DifferenceKind, string])[] = [
  ["wrong_value", "changed to another value than the expected one"],
  ["extra_effect", "changed and should not have"],
  ["missing_effect", "should have changed and did not"],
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
        message: `In ${quoted(step.name)}, ${quotedList(fields.map(({ path }) => path || "the state"))} ${what}`,
        evidence: { check: step.name, fields: fields.slice(0, 20), count: fields.length },
      };
    }
  }
};
