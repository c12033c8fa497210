import { z } from "zod";
import { AUDIT_ACTIONS, AUDIT_OUTCOMES } from "../../../src/audit/event.ts";
import { timestamp } from "./common.ts";

const auditEventSchema = z
  .object({
    at: timestamp.describe("When the request began."),
    caller: z.string().describe("The name of the person or the key."),
    action: z.enum(AUDIT_ACTIONS),
    outcome: z
      .enum(AUDIT_OUTCOMES)
      .describe("`refused` means that the caller lacked a permission, or asked for content that is hidden from them."),
    targets: z.array(z.string()).describe("The ids of what was acted on. A user's id is replaced by its hash."),
    details: z.record(z.string(), z.string()).describe("They depend on the action, such as a problem's new `status`."),
    sql: z.string().describe("The query, with `?` in place of each value."),
  })
  .meta({ id: "AuditEvent", description: "One request that the audit log recorded." });
export type AuditEvent = z.infer<typeof auditEventSchema>;

export const auditEventListSchema = z
  .object({
    events: z.array(auditEventSchema),
    total: z.int().describe("How many events match. It is 0 for a page past the last."),
  })
  .meta({ id: "AuditEventList", description: "A page of the project's audit log, newest first." });
export type AuditEventList = z.infer<typeof auditEventListSchema>;
