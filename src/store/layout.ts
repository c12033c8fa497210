/** How the tables are spread over servers. */
export interface Layout {
  /** The cluster that is sharded by trace id; null for a single server. */
  cluster: string | null;
  /** Whether the cluster has a Keeper, and so can replicate tables and pass DDL on to its nodes. */
  replicated: boolean;
}

export const SINGLE_SERVER: Layout = { cluster: null, replicated: false };

export const onCluster = (layout: Layout): string => (layout.replicated ? `ON CLUSTER '${layout.cluster}'` : "");

export const alterTable = (table: string, changes: string[], layout: Layout): string =>
  `ALTER TABLE ${table} ${onCluster(layout)} ${changes.join(", ")}`;

/** The table that holds the rows. In a cluster, the plain name belongs to the distributed table over it. */
export const localTable = (table: string, layout: Layout): string => (layout.cluster ? `${table}_local` : table);

export interface TableDefinition {
  name: string;
  columns: string;
  /** A MergeTree family and its arguments. */
  engine: [family: string, ...arguments_: string[]];
  /** From `PARTITION BY` or `ORDER BY` on. */
  keys: string;
  /** The columns that choose the shard. The default is the trace id. */
  shardBy?: string;
}

export function createTable(table: TableDefinition, layout: Layout): string[] {
  const { name, columns, engine, keys, shardBy = "trace_id" } = table;
  const [family, ...engineArguments] = engine;
  const replica = ["'/clickhouse/tables/{shard}/{database}/{table}'", "'{replica}'"];
  const local = `
    CREATE TABLE IF NOT EXISTS ${localTable(name, layout)} ${onCluster(layout)} (${columns})
    ENGINE = ${layout.replicated ? "Replicated" : ""}${family}(${[...(layout.replicated ? replica : []), ...engineArguments]})
    ${keys}`;
  if (!layout.cluster) return [local];
  const distributed = `
    CREATE TABLE IF NOT EXISTS ${name} ${onCluster(layout)} AS ${localTable(name, layout)}
    ENGINE = Distributed('${layout.cluster}', currentDatabase(), ${localTable(name, layout)}, cityHash64(${shardBy}))`;
  return [local, distributed];
}
