import { createTable, type Layout, type TableDefinition } from "../layout.ts";

/**
 * `change_id` is random for a kind that keeps its history, so that no change replaces another, and 0 for the other
 * kinds. The engine is not told about `is_deleted`, because a deletion must also hide the key's history rows. The
 * second TTL ends the entries of `erasure-log.ts`.
 */
const STATE: TableDefinition = {
  name: "stored_state",
  columns: `
    kind LowCardinality(String),
    key String,
    change_id UInt64,
    version UInt64,
    is_deleted UInt8,
    changed_at DateTime64(6, 'UTC'),
    changed_by String,
    value String CODEC(ZSTD(1))`,
  engine: ["ReplacingMergeTree", "version"],
  keys: `
    ORDER BY (kind, key, change_id)
    TTL toDateTime(changed_at) + INTERVAL 400 DAY WHERE is_deleted = 1 AND change_id = 0,
      toDateTime(changed_at) + INTERVAL 7 DAY WHERE kind IN ('erased_records', 'erased_user', 'late_records')
    SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`,
  shardBy: "kind, key",
};

export const state = (layout: Layout): string[] => createTable(STATE, layout);
