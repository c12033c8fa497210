import { type Layout, localTable, onCluster } from "../layout.ts";

/**
 * Each has one JSON object for each reviewed finding of the run. Few runs have any, and every column costs each insert
 * some time, so the fields share two columns. The second holds the texts, which expire as content.
 */
const COLUMNS = ["review_facts Array(String) CODEC(ZSTD(1))", "review_texts Array(String) CODEC(ZSTD(1))"];

export function reviews(layout: Layout): string[] {
  const additions = COLUMNS.map((column) => `ADD COLUMN IF NOT EXISTS ${column}`).join(", ");
  const tables = new Set([localTable("stored_runs", layout), "stored_runs"]);
  return [...tables].map((table) => `ALTER TABLE ${table} ${onCluster(layout)} ${additions}`);
}
