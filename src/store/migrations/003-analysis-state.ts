import { alterTable, createTable, type Layout, localTable, type TableDefinition } from "../layout.ts";

/** A row stays until its trace is analysed successfully. The TTL only removes the tombstones of such rows. */
const FAILED_ANALYSES: TableDefinition = {
  name: "failed_analyses",
  columns: "trace_id String, version UInt64, is_deleted UInt8, failures UInt32, retry_at DateTime('UTC')",
  engine: ["ReplacingMergeTree", "version", "is_deleted"],
  keys: "ORDER BY trace_id TTL retry_at + INTERVAL 400 DAY SETTINGS fsync_after_insert = 1, fsync_part_directory = 1",
};

/**
 * Adds what the analysis needs to follow changes: each record's kind, which tells steps from other spans without
 * reading them, and the table of traces to analyse again.
 */
export function analysisState(layout: Layout): string[] {
  const recordTables = new Set([localTable("stored_records", layout), "stored_records"]);
  return [
    ...[...recordTables].map((table) =>
      alterTable(table, ["ADD COLUMN IF NOT EXISTS observed_kind LowCardinality(String)"], layout),
    ),
    ...createTable(FAILED_ANALYSES, layout),
  ];
}
