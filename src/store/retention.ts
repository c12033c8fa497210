import { z } from "zod";
import { isContent, isErrorText } from "../contract/content.ts";
import { memoizeByName } from "../contract/memoize.ts";
import { type Layout, localTable, onCluster } from "./layout.ts";

const days = z.int().min(1).max(20_000);

/** Days from arrival, so that imported history does not vanish. Content never outlives the row that holds it. */
export const retentionSchema = z.strictObject({ content_days: days, spans_days: days, runs_days: days }).partial();

/** What is left out stays as the database has it: a start without the config file must not delete data. */
export type Retention = z.infer<typeof retentionSchema>;

export const DEFAULT_RETENTION: Required<Retention> = { content_days: 30, spans_days: 30, runs_days: 400 };

/** Whether an attribute is kept in `content`. */
export const expiresAsContent = memoizeByName((key) => isContent(key) || isErrorText(key));

/** The columns that can hold or quote prompts, arguments and results. */
const CONTENT_COLUMNS = {
  stored_records: ["content", "content_pieces", "body", "events", "links", "status_text", "observation"],
  stored_runs: ["step_error_messages", "finding_messages", "finding_evidence", "tool_shapes"],
};

export function retentionStatements(retention: Required<Retention>, layout: Layout): string[] {
  const after = (count: number) => `toDateTime(received_at) + INTERVAL ${count} DAY`;
  const alter = (table: keyof typeof CONTENT_COLUMNS, rowDays: number) => {
    // Content that lives as long as its row gets a later TTL, so that no part is rewritten just before it is dropped.
    const contentDays = retention.content_days < rowDays ? retention.content_days : rowDays + 2;
    const columns = CONTENT_COLUMNS[table].map((name) => `MODIFY COLUMN ${name} TTL ${after(contentDays)}`);
    return `ALTER TABLE ${localTable(table, layout)} ${onCluster(layout)} ${columns.join(", ")}, MODIFY TTL ${after(rowDays)}`;
  };
  // Dropping whole parts only is cheapest, but then ClickHouse never merges a part to empty its columns.
  const onlyDrop = Number(retention.content_days >= retention.spans_days);
  return [
    `ALTER TABLE ${localTable("stored_records", layout)} ${onCluster(layout)} MODIFY SETTING ttl_only_drop_parts = ${onlyDrop}`,
    alter("stored_records", retention.spans_days),
    alter("stored_runs", retention.runs_days),
  ];
}
