/** What can be asked about reviews, as the API, the command line and the MCP server accept it. */
import { z } from "zod";
import { MAX_RUN_ID } from "../contract/attributes.ts";
import { runFilterSchema } from "../runs/run-filter.ts";
import { DEFAULT_REVIEW_FROM, MAX_REVIEW_COMMENT } from "./constants.ts";

const { shape } = runFilterSchema;

export const findingSelectionSchema = runFilterSchema
  .pick({ to: true, zone: true, where: true, environment: true, service: true, agent: true, model: true })
  .extend({
    from: z
      .string()
      .default(DEFAULT_REVIEW_FROM)
      .describe("Takes the runs that were in progress at or after this time, such as 7d, yesterday or ISO 8601."),
    release: shape.release,
    source: shape.source,
    label: shape.label.describe("Takes only the findings with one of these labels."),
  });
export type FindingSelection = z.output<typeof findingSelectionSchema>;

const pageSize = (most: number, initial: number) => z.coerce.number().int().min(1).max(most).default(initial);

export const reviewFilterSchema = findingSelectionSchema.extend({
  correct: z
    .union([z.boolean(), z.stringbool()])
    .optional()
    .describe("Keeps only the findings that were marked right, or only those marked wrong."),
  limit: pageSize(10_000, 50),
  offset: shape.offset,
});
export type ReviewFilter = z.output<typeof reviewFilterSchema>;

export const queueRequestSchema = findingSelectionSchema.extend({
  limit: pageSize(1000, 20),
  seed: z.string().max(100).optional().describe("The same seed draws the same findings. By default it is random."),
});
export type QueueRequest = z.output<typeof queueRequestSchema>;

export const exportRequestSchema = findingSelectionSchema.extend({
  limit: pageSize(100, 20).describe("The most runs on this page."),
  after: z.string().default("").describe("The value of `next` in the previous reply."),
});
export type ExportRequest = z.output<typeof exportRequestSchema>;

export const findingAddressSchema = z.strictObject({
  run_id: z.string().trim().min(1).max(MAX_RUN_ID).describe("The run's id, or anything else that finds the run."),
  label: z.string().trim().min(1).max(200),
  step_id: z.string().max(1000).optional().describe("Without it, every finding of the run with this label is meant."),
});
export type FindingAddress = z.output<typeof findingAddressSchema>;

export const reviewSchema = findingAddressSchema.extend({
  correct: z.boolean().describe("Whether the finding is right."),
  comment: z
    .string()
    .trim()
    .max(MAX_REVIEW_COMMENT)
    .optional()
    .describe("Without it, an earlier comment stays if `correct` is unchanged."),
});
