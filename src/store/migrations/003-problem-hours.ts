import { createTable, type Layout, type TableDefinition } from "../layout.ts";

/** What a list of problems can be filtered by. The runs of an entry have the same values in all of these. */
const FILTER_COLUMNS = `
      environment LowCardinality(String),
      service LowCardinality(String),
      agent LowCardinality(String),
      release LowCardinality(String),
      source LowCardinality(String),
      models Array(LowCardinality(String)),
      request_models Array(LowCardinality(String))`;

/**
 * One row holds all the problems of an hour, so that a new computation replaces them at once. `traffic` counts all its
 * runs, with or without a problem. Each hour has a detailed row, and a far smaller one that tells only environments and
 * sources apart. The table holds no content.
 */
const PROBLEM_HOURS: TableDefinition = {
  name: "problem_hours",
  columns: `
    hour DateTime('UTC'),
    is_detailed Bool,
    version UInt64,
    checksum UInt64,
    problem Nested(
      id LowCardinality(String),
      name LowCardinality(String),
      label LowCardinality(String),
      blame LowCardinality(String),${FILTER_COLUMNS},
      agents Array(LowCardinality(String)),
      first_seen DateTime64(6, 'UTC'),
      first_release LowCardinality(String),
      last_seen DateTime64(6, 'UTC'),
      runs UInt32,
      failed_runs UInt32,
      first_cause_runs UInt32,
      unpriced_runs UInt32,
      sampled Bool,
      user_hashes Array(UInt64),
      cost_usd Nullable(Float64),
      received_at DateTime64(6, 'UTC'),
      trace_id String
    ),
    traffic Nested(${FILTER_COLUMNS},
      runs UInt32,
      ungrouped_runs UInt32
    )`,
  engine: ["ReplacingMergeTree", "version"],
  keys: "ORDER BY (is_detailed, hour) SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1",
  shardBy: "hour",
};

export const problemHours = (layout: Layout): string[] => createTable(PROBLEM_HOURS, layout);
