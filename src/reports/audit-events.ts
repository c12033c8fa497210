import type { AuditAction, AuditOutcome } from "../audit/event.ts";
import type { AuditFilter } from "../audit/filter.ts";
import { parseRange } from "../input/time.ts";
import type { Sql } from "../store/read-only-sql.ts";
import { bound, FROM, TO } from "./statement.ts";

/** A row of the view `audit_events`. */
interface AuditRow {
  at: string;
  caller: string;
  action: AuditAction;
  outcome: AuditOutcome;
  targets: string[];
  details: Record<string, string>;
  sql: string;
}

const EVENTS = `
  SELECT at, caller, action, outcome, targets, details, sql, count() OVER () AS total
  FROM audit_events
  WHERE at BETWEEN ${FROM} AND ${TO}
    AND positionCaseInsensitiveUTF8(caller, {caller:String}) > 0
    AND has(['', action], {action:String}) AND has(['', outcome], {outcome:String})
    AND ({target:String} = '' OR has(targets, {target:String}))
  ORDER BY at DESC, id
  LIMIT {limit:UInt32} OFFSET {offset:UInt64}`;

/** Newest first. */
export async function listAuditEvents(
  sql: Sql,
  { from, to, zone, caller = "", action, outcome, target = "", ...page }: AuditFilter,
  now: number,
): Promise<{ events: AuditRow[]; total: number }> {
  const filters = { caller, action: action ?? "", outcome: outcome ?? "", target };
  const values = { ...parseRange(from, to, { now, zone }), ...filters, ...page };
  const { rows } = await sql<AuditRow & { total: number }>(EVENTS, bound({ text: EVENTS, values }));
  return { events: rows.map(({ total, ...event }) => event), total: rows[0]?.total ?? 0 };
}
