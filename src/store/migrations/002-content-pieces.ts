import { type Layout, localTable, onCluster } from "../layout.ts";

/** A compressed block shares nothing with the next, so texts, which repeat each other, get large ones. */
const TEXTS = ["content", "content_pieces", "observation", "body", "events"];
const LARGE_BLOCKS = `min_compress_block_size = ${4 * 2 ** 20}, max_compress_block_size = ${8 * 2 ** 20}`;

/**
 * Parts come each second and are tiny on disk, so ClickHouse underrates what merging them costs. The more parts a merge
 * takes, and the more alike in size, the fewer times a row is merged. Traces interleave, and merging them column by
 * column costs a third less than row by row.
 */
const merging = (parts: number, base: number, verticalFromRows: number): string => `
  min_parts_to_merge_at_once = ${parts},
  merge_selector_base = ${base},
  vertical_merge_algorithm_min_rows_to_activate = ${verticalFromRows}`;

/** Every analysis looks for its traces in every part, so a day that is over becomes one part. */
const MERGE_PAST_DAYS = `
  min_age_to_force_merge_seconds = 3600,
  min_age_to_force_merge_on_partition_only = 1,
  enable_max_bytes_limit_for_min_age_to_force_merge = 1`;

/**
 * A long value of `content` gets its beginning in pieces, of which a part keeps equal ones once. Columns without
 * text get small blocks, so that finding a trace decompresses little.
 */
export function contentPieces(layout: Layout): string[] {
  const alter = (table: string, change: string) => `ALTER TABLE ${table} ${onCluster(layout)} ${change}`;
  const local = localTable("stored_records", layout);
  const addPieces = "ADD COLUMN IF NOT EXISTS content_pieces Array(Array(LowCardinality(String))) CODEC(ZSTD(3))";
  return [
    ...[...new Set([local, "stored_records"])].map((table) => alter(table, addPieces)),
    alter(local, "MODIFY COLUMN observation CODEC(ZSTD(3))"),
    ...TEXTS.map((name) => alter(local, `MODIFY COLUMN ${name} MODIFY SETTING ${LARGE_BLOCKS}`)),
    alter(local, "RESET SETTING min_compress_block_size, max_compress_block_size"),
    // An insert then writes and syncs a few files, and not two for each column.
    alter(local, `MODIFY SETTING min_bytes_for_wide_part = ${64 * 2 ** 20}`),
    alter(local, `MODIFY SETTING ${merging(16, 12, 8192)}, ${MERGE_PAST_DAYS}`),
    alter(localTable("stored_runs", layout), `MODIFY SETTING ${merging(8, 7, 2048)}`),
  ];
}
