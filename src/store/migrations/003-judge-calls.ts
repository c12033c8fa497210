import { createTable, type Layout, type TableDefinition } from "../layout.ts";

/** A call's second row replaces its first. No column holds content, and an erasure empties the two ids of the run. */
const JUDGE_CALLS: TableDefinition = {
  name: "stored_judge_calls",
  columns: `
    at DateTime64(6, 'UTC'),
    call_id String,
    version UInt8,
    is_deleted UInt8,
    purpose LowCardinality(String),
    trace_id String,
    run_id String,
    agent LowCardinality(String),
    model LowCardinality(String),
    outcome LowCardinality(String),
    error LowCardinality(String),
    duration_ms Nullable(Float64),
    input_tokens Nullable(UInt32),
    output_tokens Nullable(UInt32),
    cost_usd Nullable(Float64),
    charged_usd Float64,
    shortened Bool,
    questions Array(LowCardinality(String)),
    labels Array(LowCardinality(String)),
    dropped UInt32`,
  engine: ["ReplacingMergeTree", "version", "is_deleted"],
  keys: `
    ORDER BY (at, call_id)
    TTL toDateTime(at) + INTERVAL 400 DAY
    SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`,
  shardBy: "call_id",
};

export const judgeCalls = (layout: Layout): string[] => createTable(JUDGE_CALLS, layout);
