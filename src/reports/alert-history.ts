import { z } from "zod";
import { parseRange } from "../input/time.ts";
import type { Sql } from "../store/read-only-sql.ts";
import { bound, FROM, TO } from "./statement.ts";

export const alertHistoryFilterSchema = z.strictObject({
  from: z.string().default("7d").describe("The start of the time range, such as 2h, yesterday or an ISO 8601 time."),
  to: z.string().default("now"),
  zone: z.string().default("UTC").describe("The time zone for times that are given without one."),
  alert: z.string().optional().describe("Include only the rule with this id."),
  fingerprint: z.string().optional().describe("Include only the alert with this fingerprint."),
  limit: z.coerce.number().int().min(1).max(10_000).default(200),
});

export interface AlertHistory {
  events: {
    at: string;
    alert: string;
    fingerprint: string;
    state: "firing" | "resolved";
    labels: Record<string, string>;
    value: number | null;
    started_at: string;
  }[];
  truncated: boolean;
}

const HISTORY = `
  SELECT at, alert, fingerprint, state, labels, value, started_at
  FROM alert_events
  WHERE at BETWEEN ${FROM} AND ${TO} AND has(['', alert], {alert:String}) AND has(['', fingerprint], {fingerprint:String})
  ORDER BY at DESC, alert, fingerprint
  LIMIT {limit:UInt32}`;

/** Returns when alerts began to fire and were resolved, newest first. */
export async function alertHistory(
  sql: Sql,
  { from, to, zone, alert = "", fingerprint = "", limit }: z.output<typeof alertHistoryFilterSchema>,
  now: number,
): Promise<AlertHistory> {
  const values = { ...parseRange(from, to, { now, zone }), alert, fingerprint, limit: limit + 1 };
  const { rows } = await sql<AlertHistory["events"][number]>(HISTORY, bound({ text: HISTORY, values }));
  return { events: rows.slice(0, limit), truncated: rows.length > limit };
}
