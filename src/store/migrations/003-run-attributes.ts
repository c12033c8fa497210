import { type Layout, localTable, onCluster } from "../layout.ts";

/** Runs that were stored earlier have an empty map until they are analysed again. */
export const runAttributes = (layout: Layout): string[] =>
  [...new Set([localTable("stored_runs", layout), "stored_runs"])].map(
    (table) =>
      `ALTER TABLE ${table} ${onCluster(layout)}
       ADD COLUMN IF NOT EXISTS attributes Map(LowCardinality(String), String) CODEC(ZSTD(1))`,
  );
