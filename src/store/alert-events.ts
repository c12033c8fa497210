import type { Database } from "./database.ts";
import { writeBlock } from "./native/block.ts";
import { field, float64, lowCardinality, nullable, Rows, string, time } from "./native/rows.ts";
import { RowWriter } from "./row-binary/writer.ts";

/** An alert began to fire, or was resolved. Times are epoch milliseconds. */
export interface AlertEvent {
  at: number;
  alert: string;
  fingerprint: string;
  state: "firing" | "resolved";
  labels: Record<string, string>;
  value: number | null;
  startedAt: number;
}

const FIELDS = [
  field("at", time, (event: AlertEvent) => event.at),
  field("alert", lowCardinality, (event: AlertEvent) => event.alert),
  field("fingerprint", string, (event: AlertEvent) => event.fingerprint),
  field("state", lowCardinality, (event: AlertEvent) => event.state),
  field("labels", string, (event: AlertEvent) => JSON.stringify(event.labels)),
  field("value", nullable(float64), (event: AlertEvent) => event.value),
  field("started_at", time, (event: AlertEvent) => event.startedAt),
];

/** It is safe to repeat. */
export async function insertAlertEvents(database: Database, events: readonly AlertEvent[]): Promise<void> {
  if (events.length === 0) return;
  const rows = new Rows(FIELDS);
  for (const event of events) rows.add(event);
  const block = new RowWriter();
  writeBlock(block, events.length, rows.columns);
  await database.insert("stored_alert_events", { format: "Native", chunks: [block.bytes()] });
}
