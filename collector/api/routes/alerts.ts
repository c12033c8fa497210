import { z } from "zod";
import { alerts } from "../../../dashboards/alerts/alerts.ts";
import type { Alert, AlertState } from "../../../dashboards/definition.ts";
import { bind } from "../../../dashboards/sql/bind.ts";
import type { Sql } from "../../../src/store/read-only-sql.ts";
import { QueryError } from "../../../src/store/sql-guard.ts";
import { ApiError } from "../../http/api-error.ts";
import type { FailureLog } from "../../http/failure-log.ts";
import { route } from "../route.ts";
import { alertListSchema } from "../schemas/alerts.ts";
import { epochMs } from "../schemas/dashboards.ts";

export const alertsRoute = route({
  method: "GET",
  path: "/api/v1/alerts",
  summary: "Evaluates every alert rule, and returns its state and what it fires for.",
  permission: "read",
  input: z.object({
    at: z.coerce
      .number()
      .pipe(epochMs)
      .optional()
      .describe("The time to evaluate for, in epoch milliseconds. The default is now."),
  }),
  output: alertListSchema,
  async handle({ at = Date.now() }, { config, sql, failures }) {
    const states: AlertState[] = [];
    // The rules run one at a time, so that the console's polling does not slow its panels down.
    for (const alert of alerts(config.objectives)) states.push(await evaluate(alert, at, sql, failures));
    const firing = states.filter(({ state }) => state === "firing").map(({ id }) => id);
    const reported = states.map((each): AlertState => {
      const cause = each.suppressedBy?.find((id) => firing.includes(id));
      return cause ? { ...each, state: "unknown", rows: [], error: `suppressed while ${cause} is firing` } : each;
    });
    return { at: new Date(at).toISOString(), alerts: reported };
  },
});

async function evaluate(alert: Alert, at: number, run: Sql, failures: FailureLog): Promise<AlertState> {
  const { sql, params } = bind(alert.sql, { from: at - alert.minutes * 60_000, to: at });
  try {
    const { rows } = await run(sql, params, "alert");
    return { ...alert, state: rows.length > 0 ? "firing" : "ok", rows };
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    failures.record(`the alert ${alert.id}`, ApiError.of(error));
    return { ...alert, state: "unknown", rows: [], error: error.message };
  }
}
