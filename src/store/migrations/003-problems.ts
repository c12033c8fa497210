import { createTable, type Layout, localTable, onCluster, type TableDefinition } from "../layout.ts";

/** The first six have one entry for each distinct problem of the run. The last has one for each finding. */
const RUN_COLUMNS = [
  "problem_ids Array(LowCardinality(String))",
  "problem_labels Array(LowCardinality(String))",
  "problem_blames Array(LowCardinality(String))",
  "problem_names Array(LowCardinality(String))",
  "problem_titles Array(String) CODEC(ZSTD(1))",
  "problem_groupings Array(String) CODEC(ZSTD(1))",
  "finding_problem_ids Array(LowCardinality(String))",
];

/** One row holds all the problems of an hour, so that a new computation replaces them at once. It holds no content. */
const PROBLEM_HOURS: TableDefinition = {
  name: "problem_hours",
  columns: `
    hour DateTime('UTC'),
    version UInt64,
    checksum UInt64,
    problem Nested(
      id String,
      name String,
      label String,
      blame String,
      agents Array(String),
      first_seen DateTime64(6, 'UTC'),
      first_release String,
      last_seen DateTime64(6, 'UTC'),
      last_live DateTime64(6, 'UTC'),
      runs UInt64,
      failed_runs UInt64,
      user_hashes Array(UInt64),
      cost_usd Nullable(Float64),
      received_at DateTime64(6, 'UTC'),
      trace_id String
    )`,
  engine: ["ReplacingMergeTree", "version"],
  keys: "ORDER BY hour SETTINGS index_granularity = 64, fsync_after_insert = 1, fsync_part_directory = 1",
  shardBy: "hour",
};

/** Runs that were stored earlier have no problems until they are analysed again. */
export function problems(layout: Layout): string[] {
  const additions = RUN_COLUMNS.map((column) => `ADD COLUMN IF NOT EXISTS ${column}`).join(", ");
  const tables = new Set([localTable("stored_runs", layout), "stored_runs"]);
  return [
    ...[...tables].map((table) => `ALTER TABLE ${table} ${onCluster(layout)} ${additions}`),
    ...createTable(PROBLEM_HOURS, layout),
  ];
}
