import { z } from "zod";
import { ENDINGS } from "../../../src/runs/run.ts";
import { timestamp, warnings } from "./common.ts";
import { reviewDetailSchema, runSchema } from "./runs.ts";

const queuedFindingSchema = z.object({
  run_id: z.string(),
  trace_id: z.string(),
  run_started_at: timestamp,
  agent: z.string(),
  step_id: z.string(),
  step_name: z.string(),
  label: z.string(),
  severity: z.enum(["info", "warning", "error"]),
  message: z.string().describe("Empty once the run's content has expired."),
});
export type QueuedFinding = z.infer<typeof queuedFindingSchema>;

const reviewedFindingSchema = queuedFindingSchema
  .extend(reviewDetailSchema.shape)
  .meta({ id: "ReviewedFinding", description: "A finding with its review." });
export type ReviewedFinding = z.infer<typeof reviewedFindingSchema>;

export const reviewResultSchema = z
  .object({
    run: runSchema,
    reviews: z.array(reviewedFindingSchema).describe("All the reviews of the run."),
    warnings,
  })
  .meta({ id: "ReviewResult", description: "A run as it is after a review was stored or removed." });
export type ReviewResult = z.infer<typeof reviewResultSchema>;

export const reviewListSchema = z
  .object({
    reviews: z.array(reviewedFindingSchema),
    total: z.int().describe("How many match, on all pages."),
    warnings,
  })
  .meta({ id: "ReviewList", description: "One page of reviews, the latest first." });
export type ReviewList = z.infer<typeof reviewListSchema>;

export const reviewQueueSchema = z
  .object({ findings: z.array(queuedFindingSchema).describe("In the order in which to review them."), warnings })
  .meta({ id: "ReviewQueue", description: "A random sample of the findings that have no review." });
export type ReviewQueue = z.infer<typeof reviewQueueSchema>;

const labelSchema = z
  .object({
    label: z.string(),
    cluster: z.string(),
    meaning: z.string().describe("Empty for a label of your own."),
    findings: z.int().describe("The steps that have the label, including those where it was marked wrong."),
    reviewed: z.int(),
    right: z.int().describe("How many of the reviewed findings were marked right."),
    precision: z.number().nullable().describe("`right` divided by `reviewed`. Null without a review."),
    interval: z.tuple([z.number(), z.number()]).nullable().describe("The 95% confidence interval of `precision`."),
    published: z
      .object({
        method: z.enum(["source-labelled", "model-labelled", "unmeasured"]),
        precision: z.number().nullable(),
        sample: z.int().nullable(),
        reason: z.string().describe("Why the label could not be measured. Otherwise it is empty."),
      })
      .nullable()
      .describe("What we measured on public runs. Null for a label of your own."),
  })
  .meta({ id: "LabelPrecision", description: "How often a label's findings are right." });
export type LabelPrecision = z.infer<typeof labelSchema>;

export const labelListSchema = z
  .object({ labels: z.array(labelSchema), warnings })
  .meta({ id: "LabelList", description: "The labels, those with the most findings first." });
export type LabelList = z.infer<typeof labelListSchema>;

const chatMessageSchema = z.object({
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: z.string(),
  name: z.string().optional(),
  tool_calls: z
    .array(
      z.object({
        id: z.string(),
        type: z.literal("function"),
        function: z.object({ name: z.string(), arguments: z.string() }),
      }),
    )
    .optional(),
  tool_call_id: z.string().optional(),
  refusal: z.string().optional(),
  error: z.literal(true).optional().describe("The tool call failed."),
});

const transcriptSchema = z
  .object({
    id: z.string().describe("The run's id. If several runs have it, `@` and the trace's id follow."),
    agent: z.string().optional(),
    model: z.string().optional(),
    release: z.string().optional(),
    started_at: timestamp,
    attributes: z.record(z.string(), z.string()),
    input: z.string().optional().describe("What the user asked for."),
    tools: z.array(z.record(z.string(), z.unknown())).optional(),
    messages: z.array(chatMessageSchema).describe("In OpenAI's chat format."),
    ending: z.enum(ENDINGS).exclude(["open"]).optional(),
    error: z.string().optional().describe("The error that the run ended with."),
    success: z.boolean().optional().describe("The verdict of the run's checks, if it has any."),
    truth: z.object({
      success: z.boolean().optional().describe("False if the run failed, and true if its checks passed."),
      labels: z.record(z.string(), z.boolean()).describe("Whether the run has each fault that the reviews settle."),
    }),
  })
  .meta({ id: "ReviewedTranscript", description: "A reviewed run in the format that `runlight import` reads." });

export const reviewExportSchema = z
  .object({
    transcripts: z.array(transcriptSchema),
    without_content: z.int().describe("The runs of this page that are left out, because they have no text."),
    next: z.string().nullable().describe("Pass it as `after` to get the next page. Null on the last."),
    warnings,
  })
  .meta({ id: "ReviewExport", description: "One page of the reviewed runs." });
export type ReviewExport = z.infer<typeof reviewExportSchema>;
