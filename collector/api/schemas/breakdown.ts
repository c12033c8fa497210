import { z } from "zod";
import { timestamp, warnings } from "./common.ts";

export const figureFields = {
  runs: z.number().describe("Weighted for sampling, like every figure but `stored_runs`."),
  stored_runs: z.int().describe("The runs that can be listed. If it is less than `runs`, the figures are estimates."),
  failed_runs: z.number(),
  failure_rate: z.number().nullable().describe("Among the runs that failed or ended normally."),
  p95_ms: z.number().nullable().describe("The duration of runs, without waits for approval. It can be 0.8% too low."),
  input_tokens: z.number().nullable(),
  cached_input_tokens: z.number().nullable(),
  output_tokens: z.number().nullable(),
  unmetered_calls: z.number().describe("Answered model calls that are missing from the tokens."),
  cache_hit_rate: z
    .number()
    .nullable()
    .describe("The share of input tokens read from the cache, where it is reported."),
  cost_usd: z.number().nullable().describe("A lower bound, if there are `unpriced_calls`."),
  unpriced_calls: z.number().describe("Answered model calls that are missing from `cost_usd`, wholly or in part."),
};

export const notes = z.array(z.string()).describe("What a reader needs to know about the figures, as sentences.");

const figuresSchema = z.object(figureFields).meta({ id: "Figures", description: "The figures of a set of runs." });
export type Figures = z.infer<typeof figuresSchema>;

export const breakdownSchema = z
  .object({
    by: z.string(),
    from: timestamp,
    to: timestamp,
    groups: z.array(
      z.object({ value: z.string().describe("Empty for the runs that have no value."), ...figureFields }),
    ),
    group_count: z.int().describe("How many groups there are, including those beyond the limit."),
    total: figuresSchema,
    notes,
    warnings,
    document: z.string().optional().describe("With `format=csv`: every group as CSV, whatever the limit."),
  })
  .meta({ id: "Breakdown", description: "The runs that ended in a time range, in groups." });
export type Breakdown = z.infer<typeof breakdownSchema>;
