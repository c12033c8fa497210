import { z } from "zod";
import { timestamp } from "./common.ts";
import { runsLinkSchema, unitSchema } from "./dashboards.ts";
import { rowsSchema } from "./sql.ts";

const alertSchema = z
  .object({
    id: z.string(),
    title: z.string(),
    description: z.string().describe("When the alert fires."),
    severity: z.enum(["page", "ticket"]),
    advice: z.string().describe("The first thing to do when it fires."),
    measure: z.string().describe("What the `value` of a row measures."),
    unit: unitSchema,
    minutes: z.number().describe("How far back the rule looks."),
    sql: z.string(),
    suppressedBy: z.array(z.string()).optional().describe("While one of these rules fires, this one is `unknown`."),
    dashboard: z.string().describe("The id of the dashboard that shows more."),
    link: runsLinkSchema.optional(),
    state: z.enum(["firing", "ok", "unknown"]).describe("The state is `unknown` when the rule's query failed."),
    rows: rowsSchema.describe("A row for each thing that it fires for: labels such as `agent`, and a `value`."),
    error: z.string().optional().describe("Why the query failed."),
  })
  .meta({ id: "Alert", description: "An alert rule and its state." });
export type Alert = z.infer<typeof alertSchema>;

export const alertListSchema = z
  .object({ at: timestamp.describe("The time for which the rules were evaluated."), alerts: z.array(alertSchema) })
  .meta({ id: "AlertList", description: "Every alert rule, whether or not it is firing." });
export type AlertList = z.infer<typeof alertListSchema>;
