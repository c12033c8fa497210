import type { DetectorContext } from "../context/context.ts";
import { resultValue, shapesOf } from "../context/result-shape.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { quoted, quotedList } from "../text/quote.ts";
import { schemaViolations } from "./json-schema.ts";

/** A result with only these fields is a status message, such as "not found", so its shape is not compared. */
const STATUS_ONLY_SHAPE = /^(?:(?:message|msg|detail|status|note|reason|found|info|code|error|ok|success)(?: |$))+$/;

export const toolSchemaDrift: Detector = function* (context) {
  const severity =
    context.verdict === "fail" || context.ending === "error" || context.ending === "limit" ? "error" : "warning";
  const checkedShapes = new Set<string>();
  for (const call of context.toolCalls) {
    const { step } = call;
    const broken = brokenFields(call, context);
    if (broken.length > 0) {
      const where = quotedList(broken.map((path) => path || "the top level"));
      yield {
        label: "tool_schema_drift",
        step,
        severity,
        basis: "fact",
        message: `The result of ${quoted(step.name)} does not match its declared schema at ${where}`,
        evidence: { tool: step.name, fields: broken, against: "schema" },
      };
      continue;
    }

    const shape = context.baseline && call.succeeded ? shapesOf(context.run).byStep.get(step) : undefined;
    if (!shape || STATUS_ONLY_SHAPE.test(shape)) continue;
    if (checkedShapes.size === checkedShapes.add(`${shape}\t${step.name}`).size) continue;
    // An empty list or a null says nothing about the fields inside it.
    const missing = context.baseline
      ?.missingFields(context.run, step.name, shape)
      .filter((field) => !field.includes(".") || ` ${shape}`.includes(` ${field.slice(0, field.indexOf(".") + 1)}`));
    if (!missing?.length) continue;
    yield {
      label: "tool_schema_drift",
      step,
      // Trials follow the order of their tasks, so a new shape may only mean a new task.
      severity: context.run.source === "trial" ? "warning" : severity,
      message: `The result of ${quoted(step.name)} lacks ${quotedList(missing)}, which this tool returned in every run until recently`,
      evidence: { tool: step.name, fields: missing, against: "history" },
    };
  }
};

function brokenFields({ step, definition, succeeded }: ToolCallInfo, { hasText }: DetectorContext): string[] {
  if (step.invalidResult.length > 0) return step.invalidResult.slice(0, 20);
  const value = hasText && succeeded && definition?.returns ? resultValue(step) : undefined;
  // A result that is not an object or a list may have been rendered as text for the model, so it is not checked.
  if (typeof value !== "object") return [];
  return schemaViolations(value, definition?.returns, step.result?.length ?? 0).map(({ path }) => path);
}
