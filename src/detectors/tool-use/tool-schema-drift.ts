import type { Call } from "../context/call.ts";
import type { DetectorContext } from "../context/context.ts";
import { resultValue, shapeOf } from "../context/result-shape.ts";
import type { Detector } from "../detector.ts";
import { listed, quoted } from "../text/matching.ts";
import { violations } from "./json-schema.ts";

/** A result with nothing but these says that there was nothing to return. */
const NOTICE = /^(?:(?:message|msg|detail|status|note|reason|found|info|code|error|ok|success)(?: |$))+$/;

export const toolSchemaDrift: Detector = function* (context) {
  const severity =
    context.verdict === "fail" || context.ending === "error" || context.ending === "limit" ? "error" : "warning";
  const judged = new Set<string>();
  for (const call of context.calls) {
    const { step } = call;
    const broken = brokenFields(call, context);
    if (broken.length > 0) {
      const where = listed(broken.map((path) => path || "the top"));
      yield {
        label: "tool_schema_drift",
        step,
        severity,
        basis: "fact",
        message: `The result of ${quoted(step.name)} breaks its schema at ${where}`,
        evidence: { tool: step.name, fields: broken, against: "schema" },
      };
      continue;
    }

    const shape = context.baseline && context.readable && call.succeeded ? shapeOf(step) : "";
    if (!shape || NOTICE.test(shape) || judged.size === judged.add(`${shape}\t${step.name}`).size) continue;
    // An empty list or a null says nothing about the fields inside it.
    const lost = context.baseline
      ?.lostFields(context.run, step.name, shape)
      .filter((field) => !field.includes(".") || ` ${shape}`.includes(` ${field.slice(0, field.indexOf(".") + 1)}`));
    if (!lost?.length) continue;
    yield {
      label: "tool_schema_drift",
      step,
      severity,
      message: `The result of ${quoted(step.name)} lacks ${listed(lost)}, which its results have always had`,
      evidence: { tool: step.name, fields: lost, against: "history" },
    };
  }
};

function brokenFields({ step, definition, succeeded }: Call, { readable }: DetectorContext): string[] {
  if (step.invalidResult.length > 0) return step.invalidResult.slice(0, 20);
  const value = readable && succeeded && definition?.returns ? resultValue(step) : undefined;
  // A result that is not a structure may be the tool's value as rendered for the model.
  if (typeof value !== "object") return [];
  return violations(value, definition?.returns, step.result?.length ?? 0).map(({ path }) => path);
}
