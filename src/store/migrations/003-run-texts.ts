import { type Layout, localTable, onCluster } from "../layout.ts";

const COLUMNS = [
  "texts Array(String) CODEC(ZSTD(3))",
  "text_kinds Array(LowCardinality(String)) CODEC(ZSTD(1))",
  "text_positions Array(UInt32) CODEC(Delta, ZSTD(1))",
  // It outlasts the texts, and so tells a run whose content has expired from one that was analysed without them (NULL).
  "text_count Nullable(UInt32)",
];

/** A compressed block shares nothing with the next, and runs repeat each other's words. */
const LARGE_BLOCKS = `min_compress_block_size = ${4 * 2 ** 20}, max_compress_block_size = ${8 * 2 ** 20}`;

/** Adds what a text search scans. As columns of the run's row, the texts are replaced, erased and backed up with it. */
export function runTexts(layout: Layout): string[] {
  const alter = (table: string, change: string) => `ALTER TABLE ${table} ${onCluster(layout)} ${change}`;
  const local = localTable("stored_runs", layout);
  const additions = COLUMNS.map((column) => `ADD COLUMN IF NOT EXISTS ${column}`).join(", ");
  return [
    ...[...new Set([local, "stored_runs"])].map((table) => alter(table, additions)),
    alter(local, `MODIFY COLUMN texts MODIFY SETTING ${LARGE_BLOCKS}`),
  ];
}
