import { z } from "zod";
import { isContent, isErrorText } from "../contract/content.ts";
import { memoizeByName } from "../contract/memoize.ts";
import { type Layout, localTable, onCluster } from "./layout.ts";

const period = z.int().min(1).max(20_000);

/** Days from arrival, so that imported history does not vanish. Content never outlives the row that holds it. */
export const retentionSchema = z
  .strictObject({ content_days: period, spans_days: period, runs_days: period, audit_days: period })
  .partial();

/** What is left out stays as the database has it: a start without the config file must not delete data. */
export type Retention = z.infer<typeof retentionSchema>;

/** The audit log's period is apart from these, and its table has the default. */
export type TelemetryRetention = Required<Omit<Retention, "audit_days">>;

export const DEFAULT_RETENTION: TelemetryRetention = { content_days: 30, spans_days: 30, runs_days: 400 };

/** Whether an attribute is kept in `content`. */
export const expiresAsContent = memoizeByName((key) => isContent(key) || isErrorText(key));

/** For each table, the setting for its rows, and the columns that can hold or quote prompts, arguments and results. */
export const EXPIRING = {
  stored_records: {
    period: "spans_days",
    content: {
      content: "Map(LowCardinality(String), String)",
      content_pieces: "Array(Array(LowCardinality(String)))",
      body: "String",
      events: "String",
      links: "String",
      status_text: "String",
      observation: "String",
    },
  },
  stored_runs: {
    period: "runs_days",
    content: {
      step_error_messages: "Array(String)",
      finding_messages: "Array(String)",
      finding_evidence: "Array(String)",
      tool_shapes: "Array(String)",
      problem_titles: "Array(String)",
      problem_groupings: "Array(String)",
      review_texts: "Array(String)",
      texts: "Array(String)",
      text_kinds: "Array(LowCardinality(String))",
      text_positions: "Array(UInt32)",
    },
  },
} as const;

export type ExpiringTable = keyof typeof EXPIRING;

export const EXPIRING_TABLES = Object.keys(EXPIRING) as ExpiringTable[];

/** The days in a table's TTLs. Null stands for a TTL that Runlight did not write, or for none. */
export interface TtlDays {
  rows: number | null;
  content: number | null;
}

/** Runs that are kept longer than this expire a month at a time. A limit of a year or less is kept to the day. */
const MAX_EXACT_RUN_DAYS = 366;

export function ttlDays(table: ExpiringTable, retention: TelemetryRetention): TtlDays {
  const rows = retention[EXPIRING[table].period];
  // Content that lives as long as its row gets a later TTL, so that no part is rewritten just before it is dropped.
  return { rows, content: retention.content_days < rows ? retention.content_days : rows + 2 };
}

/** Returns the statements that set a table's TTLs. A TTL whose days are null stays as it is. */
export function ttlStatements(table: ExpiringTable, { rows, content }: TtlDays, layout: Layout): string[] {
  const after = (days: number) =>
    // All the rows of a month then expire together, so ClickHouse drops their parts and does not rewrite them daily.
    table === "stored_runs" && rows !== null && rows > MAX_EXACT_RUN_DAYS && days >= rows
      ? `toDateTime(toStartOfMonth(received_at), 'UTC') + INTERVAL 1 MONTH + INTERVAL ${days} DAY`
      : `toDateTime(received_at) + INTERVAL ${days} DAY`;
  const alter = `ALTER TABLE ${localTable(table, layout)} ${onCluster(layout)}`;
  const changes: string[] = [];
  if (content !== null) {
    // ClickHouse 25.8 does not accept a column's TTL without its type.
    for (const [name, type] of Object.entries(EXPIRING[table].content))
      changes.push(`MODIFY COLUMN ${name} ${type} TTL ${after(content)}`);
  }
  if (rows !== null) changes.push(`MODIFY TTL ${after(rows)}`);
  if (changes.length === 0) return [];
  if (table === "stored_runs") return [`${alter} ${changes.join(", ")}`];
  // Dropping whole parts only is cheapest, but then ClickHouse never merges a part to empty its columns.
  const onlyDrop = Number(rows !== null && content !== null && content >= rows);
  return [`${alter} MODIFY SETTING ttl_only_drop_parts = ${onlyDrop}`, `${alter} ${changes.join(", ")}`];
}
