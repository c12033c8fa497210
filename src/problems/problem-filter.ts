/** The filters, order and page of a list of problems, as the API, the command line and the console accept them. */
import { z } from "zod";
import { runSelectionSchema } from "../runs/run-filter.ts";

/** In the order of the list. A person sets all of these but `regressed`. */
export const PROBLEM_STATUSES = ["regressed", "open", "resolved", "ignored"] as const;
export type ProblemStatus = (typeof PROBLEM_STATUSES)[number];
export const SETTABLE_STATUSES = ["open", "resolved", "ignored"] as const;
export const PROBLEM_ORDERS = ["priority", "runs", "users", "cost", "last_seen", "first_seen"] as const;
export const MAX_COMMENT_LENGTH = 10_000;

const status = z.enum(PROBLEM_STATUSES);

export const problemFilterSchema = runSelectionSchema.extend({
  status: z
    .union([status, z.array(status)])
    .optional()
    .describe("Keeps only the problems with any of these statuses."),
  all: z
    .union([z.boolean(), z.stringbool()])
    .optional()
    .describe("Also lists the problems that were no run's first cause, such as errors that every run recovered from."),
  sort: z
    .enum(PROBLEM_ORDERS)
    .default("priority")
    .describe("`priority` puts regressed, new and rising problems first, and resolved and ignored ones last."),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
});

export type ProblemFilter = z.output<typeof problemFilterSchema>;
