/** Questions about the databases of several projects at once. */
import type { Database } from "./database.ts";
import { type Layout, localTable } from "./layout.ts";

/**
 * For each of these databases that has its tables, a text that changes when a run is written or deleted there. It comes
 * from the tables' sizes, so one query covers every project and reads no data.
 */
export async function runTableSizes(
  server: Database,
  databases: string[],
  layout: Layout,
): Promise<Map<string, string>> {
  // Parameters do not reach the other nodes inside a view. The names hold only letters, digits and underscores.
  const own = `
    SELECT database, total_rows, total_bytes
    FROM system.tables
    WHERE database IN (${databases.map((name) => `'${name}'`).join(", ")}) AND name = '${localTable("stored_runs", layout)}'`;
  const source = layout.cluster ? `clusterAllReplicas('${layout.cluster}', view(${own}))` : `(${own})`;
  const rows = await server.rows<{ database: string; size: string }>(
    `SELECT database, toString((sum(total_rows), sum(total_bytes))) AS size FROM ${source} GROUP BY database`,
    {},
    { skip_unavailable_shards: 1, max_threads: 1 },
  );
  return new Map(rows.map(({ database, size }) => [database, size]));
}
