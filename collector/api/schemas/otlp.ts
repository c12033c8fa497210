import { z } from "zod";

const rejected = z.string().optional().describe("How many records were rejected, as a decimal string.");

export const otlpResponseSchema = z
  .object({
    partialSuccess: z
      .object({
        rejectedSpans: rejected,
        rejectedLogRecords: rejected,
        rejectedDataPoints: rejected,
        errorMessage: z.string(),
      })
      .optional()
      .describe("Absent when every record was accepted."),
  })
  .meta({ id: "OtlpResponse", description: "The records are synced to disk, except those that were rejected." });
