import type { AuditEvent } from "../audit/event.ts";
import type { Database } from "./database.ts";
import { writeBlock } from "./native/block.ts";
import { array, field, lowCardinality, Rows, string, time } from "./native/rows.ts";
import { RowWriter } from "./row-binary/writer.ts";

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
  const rows = new Rows(FIELDS);
  for (const event of events) rows.add(event);
  const block = new RowWriter();
  writeBlock(block, events.length, rows.columns);
  // An insert fills an EPHEMERAL column only if it names it.
  const table = `stored_audit_events(${rows.columns.map(([name]) => name).join()})`;
  await database.insert(table, { format: "Native", chunks: [block.bytes()] });
}
