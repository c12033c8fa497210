/**
 * A finding of the judge is stored as a record of feedback on its run. It is therefore linked, expired and erased like
 * any feedback, and a later analysis reads it again without calling a model.
 */
import { RUNLIGHT } from "../contract/attributes.ts";
import { Attributes } from "../otlp/attributes.ts";
import { blankSpan, type SpanRecord } from "../otlp/record.ts";
import { shortHash } from "../runs/hash.ts";
import type { Judgement, Run } from "../runs/run.ts";

export const LABEL_NAME = /^[a-z][a-z0-9_]{0,63}$/;
export const SEVERITIES = ["info", "warning", "error"] as const;

export const JUDGE_ATTRIBUTES = {
  label: "runlight.judge.label",
  severity: "runlight.judge.severity",
  stepId: "runlight.judge.step_id",
  quote: "runlight.judge.quote",
  reason: "runlight.judge.reason",
  question: "runlight.judge.question",
  model: "runlight.judge.model",
} as const satisfies Record<keyof Judgement, string>;

/** The span's id follows from the run and the label, so a record that is written twice counts once. */
export function judgementSpan(run: Pick<Run, "id" | "traceId">, judgement: Judgement, nowMs: number): SpanRecord {
  const fields = Object.entries(JUDGE_ATTRIBUTES).map(([field, key]) => [key, judgement[field as keyof Judgement]]);
  const timeNs = BigInt(Math.round(nowMs)) * 1_000_000n;
  return {
    ...blankSpan(Attributes.of({ "service.name": "runlight-judge" }), { name: "runlight.api", version: "" }),
    traceId: run.traceId,
    spanId: shortHash(JSON.stringify(["judge", run.traceId, run.id, judgement.label]), 16),
    name: `judge ${judgement.label}`,
    startNs: timeNs,
    endNs: timeNs,
    attributes: Attributes.of({
      [RUNLIGHT.kind]: "feedback",
      [RUNLIGHT.targetRunId]: run.id,
      ...Object.fromEntries(fields),
    }),
  };
}

/** Returns `undefined` for feedback that is not the judge's. */
export function readJudgement(attributes: Attributes): Judgement | undefined {
  const text = (field: keyof Judgement) => attributes.text(JUDGE_ATTRIBUTES[field]) ?? "";
  if (!LABEL_NAME.test(text("label"))) return undefined;
  return {
    label: text("label"),
    severity: SEVERITIES.find((severity) => severity === text("severity")) ?? "warning",
    stepId: text("stepId"),
    quote: text("quote"),
    reason: text("reason"),
    question: text("question"),
    model: text("model"),
  };
}
