/** The queries by which a collector learns whether it could store a span. None of them changes any data. */
import type { Database } from "./database.ts";
import { type Layout, localTable } from "./layout.ts";

/** The tables that the way from a span to a run writes to. */
const WRITTEN_TABLES = ["stored_records", "stored_runs", "failed_analyses"];

export interface DiskSpace {
  name: string;
  freeBytes: number;
  sizeBytes: number;
}

/**
 * Inserts no rows into each table, and fails as a real insert would: on a missing grant, a read-only user or table, a
 * missing table, or too many parts. An empty insert reaches no shard, so on a cluster it also tries this node's tables.
 */
export async function tryEmptyInserts(database: Database, layout: Layout): Promise<void> {
  for (const table of new Set(WRITTEN_TABLES.flatMap((name) => [name, localTable(name, layout)])))
    await database.command(`INSERT INTO ${table} (trace_id) SELECT trace_id FROM ${table} WHERE 0`);
}

/** An empty insert need not reach the Keeper, so it may succeed on a replica that has lost it. */
export async function hasReadOnlyReplica(database: Database, layout: Layout): Promise<boolean> {
  const rows = await database.rows(
    "SELECT 1 FROM system.replicas WHERE database = currentDatabase() AND table IN {tables:Array(String)} AND is_readonly",
    { tables: WRITTEN_TABLES.map((name) => localTable(name, layout)) },
  );
  return rows.length > 0;
}

/**
 * The local disks of the server, or of every node of the cluster that answers. Object storage has no size to run out
 * of. The free space excludes what the server is configured to keep free, because it refuses to write there.
 */
export function readDisks(server: Database, cluster: string | null): Promise<DiskSpace[]> {
  const [name, source] = cluster
    ? [
        "concat(hostName(), ':', toString(tcpPort()), '/', disks.name)",
        "clusterAllReplicas({cluster:String}, system.disks)",
      ]
    : ["disks.name", "system.disks"];
  return server.rows(
    `SELECT ${name} AS name, toFloat64(free_space) AS freeBytes, toFloat64(total_space) AS sizeBytes
     FROM ${source} AS disks
     WHERE NOT is_remote AND NOT is_read_only AND total_space > 0
     ORDER BY name
     SETTINGS skip_unavailable_shards = 1`,
    { cluster: cluster ?? "" },
  );
}

/** Counts the traces whose analysis has failed at least this many times in a row, and names one of them. */
export async function repeatedFailures(
  database: Database,
  minFailures: number,
): Promise<{ traces: number; example: string }> {
  const [row] = await database.rows<{ traces: number; example: string }>(
    `SELECT count() AS traces, min(trace_id) AS example
     FROM failed_analyses FINAL
     WHERE failures >= {minFailures:UInt32}`,
    { minFailures },
  );
  if (!row) throw new Error("ClickHouse returned no row for a count");
  return row;
}
