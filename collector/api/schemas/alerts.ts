import { z } from "zod";
import { timestamp } from "./common.ts";
import { runsLinkSchema, unitSchema } from "./dashboards.ts";
import { rowsSchema } from "./sql.ts";

const labels = z.record(z.string(), z.string());
const fingerprint = z.string().describe("A hash of the labels, which identifies the alert.");

const alertInstanceSchema = z
  .object({
    fingerprint,
    labels: labels.describe("The row's text columns that are not empty, with `alertname` and `severity`."),
    row: rowsSchema.element.describe("The last row that the rule returned for it."),
    state: z.enum(["pending", "firing", "silenced"]),
    since: timestamp.describe("When it became pending, or began to fire."),
    summary: z.string().describe("One line, such as `support: 38% of runs fail since 02:41 UTC`."),
    text: z
      .string()
      .describe("The summary, the likely cause, the impact and the top problem, as a notification has them."),
    likely_cause: z.string().nullable(),
    impact: z.string().nullable().describe("The runs and users that it hits, as last counted."),
    top_problem: z.string().nullable(),
    links: z
      .object({
        runs: z.string(),
        problem: z.string().optional(),
        runbook: z.string().optional(),
        silence: z.string().optional(),
      })
      .describe("A link that begins with `#` is a page of the console."),
    silenced_by: z.array(z.string()).describe("The ids of the silences that match it."),
    receivers: z
      .array(z.object({ name: z.string(), notified_at: timestamp.nullable() }))
      .describe("Where it is routed, and when each receiver last accepted it."),
  })
  .meta({ id: "AlertInstance", description: "One thing that a rule fires for, such as one agent." });
export type AlertInstance = z.infer<typeof alertInstanceSchema>;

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
    origin: z
      .enum(["built-in", "own", "internal"])
      .describe("An `own` rule is from the config file. An `internal` one watches alerting itself, and has no SQL."),
    for_ms: z.number().describe("How long an alert is pending before it fires."),
    runbook_url: z.string().optional(),
    evaluated_at: timestamp.nullable(),
    state: z
      .enum(["firing", "ok", "unknown"])
      .describe(
        "It is `unknown` when the rule failed, is suppressed or has no recent result. A silence does not change it.",
      ),
    status: z
      .enum(["ok", "pending", "firing", "silenced", "unknown"])
      .describe(
        "Like `state`, but `silenced` if all that fires is silenced, and `pending` if something is about to fire.",
      ),
    rows: rowsSchema.describe("A row for each thing that it fires for: labels such as `agent`, and a `value`."),
    instances: z.array(alertInstanceSchema).describe("They keep their state while the rule is `unknown`."),
    error: z.string().optional().describe("Why the state is `unknown`."),
  })
  .meta({ id: "Alert", description: "An alert rule and its state." });
export type Alert = z.infer<typeof alertSchema>;

export const alertListSchema = z
  .object({
    at: timestamp.describe("The time for which the rules were evaluated."),
    interval_ms: z.number().describe("How often the rules are evaluated."),
    evaluator: z.string().nullable().describe("The collector that evaluated them, as its host name and an id."),
    alerts: z.array(alertSchema),
  })
  .meta({ id: "AlertList", description: "Every alert rule, whether or not it is firing." });
export type AlertList = z.infer<typeof alertListSchema>;

export const alertHistorySchema = z
  .object({
    events: z.array(
      z.object({
        at: timestamp,
        alert: z.string().describe("The rule's id."),
        fingerprint,
        state: z.enum(["firing", "resolved"]),
        labels,
        value: z.number().nullable(),
        started_at: timestamp.describe("When the alert began to fire."),
      }),
    ),
    truncated: z.boolean().describe("Whether the range has older events than these."),
  })
  .meta({ id: "AlertHistory", description: "When alerts began to fire and were resolved, newest first." });
export type AlertHistory = z.infer<typeof alertHistorySchema>;

const receiverStatusSchema = z
  .object({
    name: z.string(),
    type: z.enum(["webhook", "slack", "pagerduty", "alertmanager"]),
    heartbeat: z.boolean(),
    state: z.enum(["ok", "failing", "unused"]).describe("How the last request went. A test does not count."),
    delivered_at: timestamp.nullable(),
    failed_at: timestamp.nullable(),
    error: z.string().nullable().describe("Why the request at `failed_at` failed."),
    failures: z.int().describe("How many requests in a row have failed."),
    waiting: z.int().describe("How many alerts it has yet to be told of."),
    retry_at: timestamp.nullable(),
  })
  .meta({
    id: "Receiver",
    description: "How the deliveries to a receiver are going. Its URL and keys are never shown.",
  });
export type ReceiverStatus = z.infer<typeof receiverStatusSchema>;

export const receiverListSchema = z
  .object({ receivers: z.array(receiverStatusSchema) })
  .meta({ id: "ReceiverList", description: "The receivers of the config file." });
export type ReceiverList = z.infer<typeof receiverListSchema>;

export const receiverTestSchema = z
  .object({ delivered: z.boolean(), error: z.string().nullable() })
  .meta({ id: "ReceiverTest", description: "Whether the receiver accepted a test alert." });
export type ReceiverTest = z.infer<typeof receiverTestSchema>;
