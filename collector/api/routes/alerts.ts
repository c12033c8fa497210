import { z } from "zod";
import { alertHistory, alertHistoryFilterSchema } from "../../../src/reports/alert-history.ts";
import { alertsAt, currentAlerts, receiverStatuses } from "../../alerting/status.ts";
import { ApiError } from "../../http/api-error.ts";
import { route } from "../route.ts";
import { alertHistorySchema, alertListSchema, receiverListSchema, receiverTestSchema } from "../schemas/alerts.ts";
import { epochMs } from "../schemas/dashboards.ts";

export const alertsRoute = route({
  method: "GET",
  path: "/api/v1/alerts",
  summary: "Returns every alert rule, with its state and what it fires for.",
  permission: "read",
  hidesContent: true,
  input: z.object({
    at: z.coerce
      .number()
      .pipe(epochMs)
      .optional()
      .describe("Evaluates the built-in rules for this time, in epoch milliseconds, and changes no alert's state."),
  }),
  output: alertListSchema,
  async handle({ at }, { alerting, config, sql, caller }) {
    if (at !== undefined) return alertsAt(alerting.rules, config.alerting, at, sql);
    return currentAlerts(await alerting.view({ afterFlush: true }), Date.now(), caller.seesContent);
  },
});

export const alertHistoryRoute = route({
  method: "GET",
  path: "/api/v1/alerts/history",
  summary: "Lists when alerts began to fire and were resolved.",
  permission: "read",
  input: alertHistoryFilterSchema,
  output: alertHistorySchema,
  handle: (filter, { sql }) => alertHistory(sql, filter, Date.now()),
});

export const receiversRoute = route({
  method: "GET",
  path: "/api/v1/receivers",
  summary: "Lists the receivers of notifications, and how their deliveries are going.",
  permission: "read",
  hidesContent: true,
  input: z.object({}),
  output: receiverListSchema,
  handle: async (_, { alerting }) => ({ receivers: receiverStatuses(await alerting.view()) }),
});

export const receiverTestRoute = route({
  method: "POST",
  path: "/api/v1/receivers/:name/test",
  summary: "Sends a test alert to a receiver, whatever the routes and silences say.",
  permission: "write",
  hidesContent: true,
  input: z.strictObject({ name: z.string() }),
  output: receiverTestSchema,
  async handle({ name }, { alerting, config }) {
    const delivery = await alerting.dispatcher.test(name);
    if (delivery)
      return { delivered: delivery.outcome === "delivered", error: "error" in delivery ? delivery.error : null };
    const names = Object.keys(config.alerting.receivers).join(", ") || "none under alerting.receivers";
    throw new ApiError(404, `there is no receiver with this name: the config file has ${names}`);
  },
  audit: { action: "test_receiver", subject: ({ name }) => ({ targets: [name] }) },
});
