/** Checks and feedback for applications without the SDK. Each becomes the span that the SDK would have sent. */
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { MAX_RUN_ID, RUNLIGHT } from "../../../src/contract/attributes.ts";
import { compareStates } from "../../../src/contract/state.ts";
import { Attributes } from "../../../src/otlp/attributes.ts";
import { blankSpan, type SpanRecord } from "../../../src/otlp/record.ts";
import { shortHash } from "../../../src/runs/hash.ts";
import { route } from "../route.ts";
import { checkResultSchema, feedbackResultSchema } from "../schemas/annotations.ts";

const runId = z
  .string()
  .trim()
  .min(1)
  .max(MAX_RUN_ID)
  .transform((id) => (/^[0-9a-f]{32}$/i.test(id) ? id.toLowerCase() : id));
const milliseconds = z
  .number()
  .min(0)
  .max(30 * 86_400_000)
  .optional();
const STATES = ["before", "after", "expected"] as const;

let lastNs = 0n;

function annotationSpan(kind: "check" | "feedback", name: string, attributes: Record<string, unknown>): SpanRecord {
  // Times must rise strictly, because the later of two checks with the same name replaces the earlier.
  const now = BigInt(Date.now()) * 1_000_000n;
  lastNs = now > lastNs ? now : lastNs + 1000n;
  return {
    ...blankSpan(new Attributes(), { name: "runlight.api", version: "" }),
    traceId: randomBytes(16).toString("hex"),
    spanId: randomBytes(8).toString("hex"),
    name,
    startNs: lastNs,
    endNs: lastNs,
    attributes: Attributes.of({ [RUNLIGHT.kind]: kind, ...attributes }),
  };
}

export const checksRoute = route({
  method: "POST",
  path: "/api/v1/checks",
  summary: "Records a check on a run, at any later time. It replaces an earlier check of the same name.",
  permission: "ingest",
  hidesContent: true,
  audit: false,
  input: z
    .strictObject({
      run_id: runId,
      name: z.string().min(1).max(200),
      passed: z.boolean().optional(),
      before: z.unknown().optional(),
      after: z.unknown().optional(),
      expected: z.unknown().optional(),
      ignore: z.array(z.string()).optional().describe("Fields to leave out of the comparison, such as timestamps."),
      constraint: z.boolean().optional(),
    })
    .refine(
      (check) => STATES.every((state) => (check[state] === undefined) !== (check.passed === undefined)),
      "give either passed, or all of before, after and expected",
    ),
  output: checkResultSchema,
  async handle({ run_id, name, before, after, expected, ignore, constraint, ...given }, { pipeline }) {
    const differences = given.passed === undefined ? compareStates({ before, after, expected, ignore }) : [];
    const passed = given.passed ?? differences.length === 0;
    await pipeline.receiver.accept([
      annotationSpan("check", `check ${name}`, {
        [RUNLIGHT.targetRunId]: run_id,
        [RUNLIGHT.checkName]: name,
        [RUNLIGHT.checkPassed]: passed,
        [RUNLIGHT.checkConstraint]: constraint,
        [RUNLIGHT.checkDifferences]: differences,
      }),
    ]);
    return { passed, differences };
  },
});

export const feedbackRoute = route({
  method: "POST",
  path: "/api/v1/feedback",
  summary: "Records a person's feedback on a run, and the time that they spent on it.",
  permission: "ingest",
  hidesContent: true,
  audit: false,
  input: z
    .strictObject({
      run_id: runId,
      id: z
        .string()
        .min(1)
        .max(200)
        .optional()
        .describe("Makes a retry safe, because feedback with the same id counts once."),
      rating: z.number().min(0).max(1).optional().describe("From 0 (worst) to 1 (best)."),
      overridden: z.boolean().optional(),
      review_ms: milliseconds,
      fix_ms: milliseconds,
      switch_ms: milliseconds,
      comment: z.string().optional(),
    })
    .refine(
      (feedback) => Object.keys(feedback).some((key) => key !== "run_id" && key !== "id"),
      "give at least one of rating, overridden, review_ms, fix_ms, switch_ms and comment",
    ),
  output: feedbackResultSchema,
  async handle(feedback, { pipeline }) {
    const span = annotationSpan("feedback", "feedback", {
      [RUNLIGHT.targetRunId]: feedback.run_id,
      [RUNLIGHT.feedbackRating]: feedback.rating,
      [RUNLIGHT.feedbackOverridden]: feedback.overridden,
      [RUNLIGHT.feedbackReviewMs]: feedback.review_ms,
      [RUNLIGHT.feedbackFixMs]: feedback.fix_ms,
      [RUNLIGHT.feedbackSwitchMs]: feedback.switch_ms,
      [RUNLIGHT.feedbackComment]: feedback.comment,
    });
    if (feedback.id) span.spanId = shortHash(JSON.stringify([feedback.run_id, feedback.id]), 16);
    await pipeline.receiver.accept([span]);
    return { accepted: true as const };
  },
});
