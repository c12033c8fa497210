import type { AuditEvent } from "../audit/event.ts";
import type { Database } from "./database.ts";
import { insertRows } from "./native/insert.ts";
import { array, field, lowCardinality, string, time } from "./native/rows.ts";

const FIELDS = [
  field("at", time, (event: AuditEvent) => event.at),
  field("id", string, (event: AuditEvent) => event.id),
  field("caller", string, (event: AuditEvent) => event.caller),
  field("action", lowCardinality, (event: AuditEvent) => event.action),
  field("outcome", lowCardinality, (event: AuditEvent) => event.outcome),
  field("targets", array(string), ({ targets = [] }: AuditEvent) => targets.flatMap((target) => target || [])),
  field("details", string, (event: AuditEvent) => JSON.stringify(event.details ?? {})),
  field("sql_as_sent", string, (event: AuditEvent) => event.sql ?? ""),
];

/** It is safe to repeat. */
export async function insertAuditEvents(database: Database, events: readonly AuditEvent[]): Promise<void> {
  await insertRows(database, "stored_audit_events", FIELDS, events);
}
