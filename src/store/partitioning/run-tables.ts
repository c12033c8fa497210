/** The tables that hold runs while `stored_runs` is being partitioned. */
import type { Database } from "../database.ts";
import { type Layout, localTable } from "../layout.ts";

/** The partitioned copy until the two tables are exchanged, and the unpartitioned original after that. */
export const SPARE_RUNS = "stored_runs_spare";

export interface TableState {
  /** The engine with its arguments, keys, TTL and settings. */
  engine: string;
  definition: string;
  partitionKey: string;
  rows: number;
  bytes: number;
}

export async function describeTable(database: Database, name: string): Promise<TableState | undefined> {
  const [table] = await database.rows<TableState>(
    `SELECT
       engine_full AS engine, create_table_query AS definition, partition_key AS partitionKey,
       ifNull(total_rows, 0) AS rows, ifNull(total_bytes, 0) AS bytes
     FROM system.tables
     WHERE database = currentDatabase() AND name = {name:String}`,
    { name },
  );
  return table;
}

/** Applies a deletion, which must be safe to repeat, to `stored_runs` and to its spare table if there is one. */
export async function inEveryRunTable(
  database: Database,
  layout: Layout,
  remove: (table: string) => Promise<void>,
): Promise<void> {
  const hasSpare = async () => (await describeTable(database, localTable(SPARE_RUNS, layout))) !== undefined;
  await remove("stored_runs");
  if (!(await hasSpare())) return;
  await remove(SPARE_RUNS).catch(async (error) => {
    if (await hasSpare()) throw error;
  });
  // If the tables were exchanged in between, both deletions reached the same one.
  await remove("stored_runs");
}
