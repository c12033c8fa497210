import { type Layout, localTable, onCluster } from "../layout.ts";

/** Adds the keys by which runs in different traces find each other. Earlier runs have none until they are relabelled. */
export const runLinks = (layout: Layout): string[] => [
  ...[...new Set([localTable("stored_runs", layout), "stored_runs"])].map(
    (table) =>
      `ALTER TABLE ${table} ${onCluster(layout)}
       ADD COLUMN IF NOT EXISTS seeks LowCardinality(String),
       ADD COLUMN IF NOT EXISTS sought_keys Array(String) CODEC(ZSTD(1)),
       ADD COLUMN IF NOT EXISTS carried_keys Array(String) CODEC(ZSTD(1)),
       ADD COLUMN IF NOT EXISTS linked_trace_ids Array(String) CODEC(ZSTD(1)),
       ADD COLUMN IF NOT EXISTS linked_run_ids Array(String) CODEC(ZSTD(1))`,
  ),
  `ALTER TABLE ${localTable("stored_runs", layout)} ${onCluster(layout)}
   ADD INDEX IF NOT EXISTS by_seeks seeks TYPE set(4) GRANULARITY 1,
   ADD INDEX IF NOT EXISTS by_linked_run linked_run_ids TYPE bloom_filter(0.001) GRANULARITY 1`,
];
