/** The filters of the audit log, as the API, the command line and the console accept them. */
import { z } from "zod";
import { AUDIT_ACTIONS, AUDIT_OUTCOMES } from "./event.ts";

export const auditFilterSchema = z.strictObject({
  from: z.string().default("7d").describe("The start of the time range, such as 2h, yesterday or an ISO 8601 time."),
  to: z.string().default("now"),
  zone: z.string().default("UTC").describe("The time zone for times that are given without one."),
  caller: z.string().max(500).optional().describe("Include only callers whose name has this text, in any letter case."),
  action: z.enum(AUDIT_ACTIONS).optional(),
  outcome: z.enum(AUDIT_OUTCOMES).optional(),
  target: z.string().max(500).optional().describe("Include only the events that have this id among their targets."),
  limit: z.coerce.number().int().min(1).max(10_000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
});

export type AuditFilter = z.output<typeof auditFilterSchema>;
