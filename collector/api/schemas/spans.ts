import { z } from "zod";

const spanSchema = z
  .object({
    span_id: z.string(),
    step_id: z.string().describe("The nearest step above it. Empty for a span above or beside the agent."),
    parent_span_id: z.string().describe("The nearest listed span between it and that step, or empty."),
    name: z.string(),
    category: z.enum(["database", "queue", "rpc", "http", "other"]),
    service: z.string(),
    offset_ms: z.number().describe("From the run's start. It is negative for a span that began before the run."),
    duration_ms: z.number().nullable(),
    failed: z.boolean(),
    error: z.string(),
    summary: z.string().describe("The query, the URL and status, the queue or the remote method."),
    attributes: z
      .record(z.string(), z.string())
      .describe("Up to 50, shortest first. A value ends after 2,000 characters."),
    omitted_attributes: z.int(),
  })
  .meta({ id: "OtherSpan", description: "A span that is not a step, such as an HTTP request or a database query." });
export type OtherSpan = z.infer<typeof spanSchema>;

export const otherSpansSchema = z
  .object({
    spans: z.array(spanSchema).describe("In the order in which they began."),
    total: z.int().describe("If it is more than `limit`, the failed and then the slowest spans are listed."),
    expired: z.boolean().describe("The run's spans were deleted at the end of their retention period."),
  })
  .meta({ id: "OtherSpans", description: "The spans of a run that are not steps." });
export type OtherSpans = z.infer<typeof otherSpansSchema>;
