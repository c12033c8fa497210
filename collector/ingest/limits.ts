/** The config file's `limits`. They hold for each project on each collector. */
import { z } from "zod";

export const ingestLimitsSchema = z.strictObject({
  /** Spans and log records. */
  records_per_second: z.number().positive().optional(),
  /** Millions of bytes, after decompression. */
  megabytes_per_second: z.number().positive().optional(),
  /** The most that the project may hold of `--spool-limit`. */
  spool_share: z.number().gt(0).lte(1, "expected a share of at most 1, such as 0.25").optional(),
});

export type IngestLimits = z.infer<typeof ingestLimitsSchema>;
