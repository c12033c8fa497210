import { auditFilterSchema } from "../../../src/audit/filter.ts";
import { listAuditEvents } from "../../../src/reports/audit-events.ts";
import { route } from "../route.ts";
import { auditEventListSchema } from "../schemas/audit.ts";

export const auditRoute = route({
  method: "GET",
  path: "/api/v1/audit",
  summary: "Lists who changed, deleted or exported something or ran SQL, and who was refused.",
  permission: "admin",
  input: auditFilterSchema,
  output: auditEventListSchema,
  async handle(filter, { audit, sql }) {
    await audit.flush();
    return listAuditEvents(sql, filter, Date.now());
  },
});
