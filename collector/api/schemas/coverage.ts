import { z } from "zod";
import { reportDocument, timestamp, writeBasis } from "./common.ts";

const gapSchema = z
  .object({
    agent: z.string(),
    name: z.string(),
    production_runs: z.number().describe("Weighted for sampling."),
    test_runs: z.number(),
    example_run: z.string(),
  })
  .meta({ id: "CoverageGap", description: "A tool, model or label that occurs in production and in no test run." });

export const coverageSchema = z
  .object({
    from: timestamp,
    to: timestamp,
    production_runs: z.number(),
    test_runs: z.number(),
    seen: z
      .object({ tools: z.int(), models: z.int(), labels: z.int() })
      .describe("How many of each occurred in production."),
    untested_tools: z.array(gapSchema),
    untested_models: z.array(gapSchema),
    untested_labels: z.array(gapSchema),
    unchecked_writes: z
      .array(
        z.object({
          agent: z.string(),
          tool: z.string(),
          basis: writeBasis,
          production_calls: z.number(),
          test_calls: z.number(),
        }),
      )
      .describe("The tools that write, and that no check follows in any test or production run."),
    document: reportDocument,
  })
  .meta({ id: "Coverage", description: "What happens in production that the tests do not exercise." });
