/** What the API and the MCP server accept for a breakdown or a list of prompt versions. */
import { z } from "zod";
import { MAX_KEY_LENGTH } from "../contract/run-attributes.ts";
import { attributeKeyOf, BREAKDOWN_ORDERS, DIMENSIONS, MAX_GROUPS } from "./dimensions.ts";
import { runSelectionSchema } from "./run-filter.ts";

/** The filters of a report that counts each run in the time range in which it ended. */
export const endedRunsSchema = runSelectionSchema.omit({ ended: true }).extend({
  from: runSelectionSchema.shape.from.describe(
    "Counts runs that ended at or after this time, such as 2h, yesterday, ISO 8601 or epoch time.",
  ),
});
export type EndedRuns = z.output<typeof endedRunsSchema>;

const isKey = (key: string): boolean => key !== "" && key.length <= MAX_KEY_LENGTH && !key.includes("=");

export const breakdownRequestSchema = endedRunsSchema.extend({
  by: z
    .string()
    .refine(
      (by) => isKey(attributeKeyOf(by)),
      `expected a key of 1 to ${MAX_KEY_LENGTH} characters without "=", such as tenant.id`,
    )
    .default("agent")
    .describe(
      `What to group by: ${Object.keys(DIMENSIONS).join(", ")}, or the key of an attribute, such as tenant.id.`,
    ),
  sort: z.enum(BREAKDOWN_ORDERS).default("cost"),
  order: z.enum(["asc", "desc"]).optional().describe("By default, names ascend and figures descend."),
  limit: z.coerce.number().int().min(1).max(MAX_GROUPS).default(100),
});
export type BreakdownRequest = z.output<typeof breakdownRequestSchema>;
