import { type Layout, localTable, onCluster } from "../layout.ts";

/**
 * Adds the indexes that find the runs of one conversation or one prompt version, at any time. They cover earlier runs
 * once `partitioning/` has copied the table.
 */
export const runLookups = (layout: Layout): string[] => [
  `ALTER TABLE ${localTable("stored_runs", layout)} ${onCluster(layout)}
   ADD INDEX IF NOT EXISTS by_conversation conversation_id TYPE bloom_filter(0.0001) GRANULARITY 1,
   ADD INDEX IF NOT EXISTS by_prompt prompt_hash TYPE bloom_filter(0.001) GRANULARITY 1`,
];
