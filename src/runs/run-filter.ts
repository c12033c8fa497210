/** The filters, order and page of a list of runs, as the API, the command line and the console accept them. */
import { z } from "zod";
import { phraseSchema } from "../search/phrase.ts";
import { whereSchema } from "./attribute-filter.ts";
import { termsSchema } from "./term-filters.ts";

export const RUN_FILTERS = [
  "environment",
  "service",
  "agent",
  "model",
  "release",
  "source",
  "label",
  "cause",
  "problem",
  "blame",
  "cluster",
  "ending",
  "verdict",
  "tool",
  "provider",
  "error_class",
  "task",
  "user",
  "conversation",
  "prompt",
  "request_model",
  "response_model",
  "dependency",
  "gateway",
  "tool_definitions",
  "exception",
  "injection_source",
] as const;
export type RunFilterName = (typeof RUN_FILTERS)[number];

export const RUN_ORDERS = ["newest", "oldest", "duration", "cost", "steps"] as const;

const names = z
  .union([z.string(), z.array(z.string())])
  .optional()
  .describe("A run matches if it has any of the values.");
const amount = z.coerce.number().min(0).optional();
const yesOrNo = z.union([z.boolean(), z.stringbool()]).optional();

export const runFilterSchema = z.strictObject({
  from: z
    .string()
    .default("24h")
    .describe("Lists runs that were in progress at or after this time, such as 2h, yesterday, ISO 8601 or epoch time."),
  to: z.string().default("now"),
  zone: z.string().default("UTC").describe("The time zone for times that are given without one."),
  ...(Object.fromEntries(RUN_FILTERS.map((name) => [name, names])) as Record<RunFilterName, typeof names>),
  where: whereSchema,
  with: termsSchema("with"),
  with_step: termsSchema("with_step"),
  with_finding: termsSchema("with_finding"),
  slower_than_ms: amount.describe(
    "Keeps the runs that took longer than this, without time spent waiting for a person.",
  ),
  costlier_than_usd: amount,
  failed: yesOrNo,
  suspect: yesOrNo,
  ended: yesOrNo.describe("Keeps only the runs that ended in the range, so that no run is in two adjacent ranges."),
  production: yesOrNo.describe("Keeps only live runs, and imported runs that name no task."),
  q: z.string().trim().optional().describe("Searches ids, names and the messages of findings."),
  text: phraseSchema
    .optional()
    .describe("Keeps the runs with this literal phrase in a message or in a tool's arguments or result, in any case."),
  sort: z.enum(RUN_ORDERS).default("newest"),
  limit: z.coerce.number().int().min(1).max(10_000).default(50),
  offset: z.coerce.number().int().min(0).default(0),
});

export type RunFilter = z.output<typeof runFilterSchema>;

/** Which runs, without their order or page. */
export const runSelectionSchema = runFilterSchema.omit({ sort: true, limit: true, offset: true });
export type RunSelection = z.output<typeof runSelectionSchema>;
