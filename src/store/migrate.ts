import { isDeepStrictEqual } from "node:util";
import { Connection } from "./connection.ts";
import { type Address, Database } from "./database.ts";
import { JSON_FORMAT, readJsonReply } from "./json-reply.ts";
import { type Layout, localTable, onCluster, SINGLE_SERVER } from "./layout.ts";
import { recordsAndRuns } from "./migrations/001-records-and-runs.ts";
import { contentPieces } from "./migrations/002-content-pieces.ts";
import { alertEvents, alertEventsTtl } from "./migrations/003-alert-events.ts";
import { analysisState } from "./migrations/003-analysis-state.ts";
import { auditEvents, auditEventsTtl } from "./migrations/003-audit-events.ts";
import { judgeCalls } from "./migrations/003-judge-calls.ts";
import { createPartitionedRuns } from "./migrations/003-monthly-runs.ts";
import { problemHours } from "./migrations/003-problem-hours.ts";
import { rollups } from "./migrations/003-rollups.ts";
import { runColumns } from "./migrations/003-run-columns.ts";
import { state } from "./migrations/003-state.ts";
import { storageSettings } from "./migrations/003-storage-settings.ts";
import {
  DEFAULT_RETENTION,
  EXPIRING,
  EXPIRING_TABLES,
  type ExpiringTable,
  type Retention,
  type TelemetryRetention,
  type TtlDays,
  ttlDays,
  ttlStatements,
} from "./retention.ts";
import { parseTtlDays, retentionInEffect } from "./stored-retention.ts";
import { VIEWS } from "./views.ts";

/**
 * The steps of each schema version. A released migration never changes, and a change to a view needs a migration too.
 * Version 3 is not released, so changes go into it. Every statement must be safe to repeat, because several collectors
 * may migrate at the same time and one may be killed halfway.
 */
const MIGRATIONS: ((layout: Layout) => string[])[][] = [
  [recordsAndRuns],
  [contentPieces],
  [analysisState, runColumns, state, judgeCalls, problemHours, alertEvents, auditEvents, storageSettings, rollups],
];

const MIGRATION_TIMEOUT_MS = 3_600_000;
const OLDEST_CLICKHOUSE = [25, 8] as const;

export const SCHEMA_VERSION = MIGRATIONS.length;

/** The database cannot be used as it is, and waiting will not change that. */
export class SchemaError extends Error {}

/** The last row of `schema_history`. That table is not replicated, so on a cluster a node may have none. */
interface HistoryRow {
  version: number;
  cluster: string;
  retention: string;
}

interface StoredTable {
  table: ExpiringTable;
  ttl: TtlDays;
  hasRows: boolean;
}

/** A server that receives the DDL, and what it had before the migration. */
interface Node {
  database: Database;
  applied: HistoryRow | undefined;
  tables: StoredTable[];
}

export function migrationStatements(from: number, layout: Layout): string[] {
  if (from === SCHEMA_VERSION) return [];
  const steps = MIGRATIONS.slice(from).flat();
  const views = Object.entries(VIEWS).map(
    ([name, select]) => `CREATE OR REPLACE VIEW ${name} ${onCluster(layout)} AS ${select}`,
  );
  return [...steps.flatMap((step) => step(layout)), ...views];
}

/** Brings these servers, or with a Keeper the first one's whole cluster, to the current schema and retention. */
export async function migrate(
  servers: Address | Address[],
  cluster: string | null,
  configured: Retention,
): Promise<Layout> {
  const databases: Database[] = [];
  try {
    let layout = SINGLE_SERVER;
    const nodes: Node[] = [];
    for (const address of [servers].flat()) {
      layout = await createDatabase(address, cluster);
      const database = new Database(address, MIGRATION_TIMEOUT_MS);
      databases.push(database);
      nodes.push(await inspect(database, layout));
      if (layout.replicated) break;
    }
    const retention = { ...DEFAULT_RETENTION, ...(await currentRetention(nodes, layout)), ...configured };
    for (const node of nodes) await migrateNode(node, layout, retention, configured);
    return layout;
  } finally {
    await Promise.all(databases.map((database) => database.close()));
  }
}

async function inspect(database: Database, layout: Layout): Promise<Node> {
  await database.command(`
    CREATE TABLE IF NOT EXISTS schema_history (version UInt32, cluster String, retention String, applied_at DateTime64(6))
    ENGINE = MergeTree ORDER BY applied_at`);
  const [applied] = await database.rows<HistoryRow>(
    "SELECT version, cluster, retention FROM schema_history ORDER BY version DESC, applied_at DESC LIMIT 1",
  );
  // These two facts are in the tables themselves too, for a node that has no history.
  const [shown] = await database.rows<Omit<HistoryRow, "retention">>(
    `SELECT
       max(toUInt32OrZero(extract(comment, '^Runlight schema ([0-9]+)$'))) AS version,
       max(extract(engine_full, '^Distributed[(].([^'']*)')) AS cluster
     FROM system.tables
     WHERE database = currentDatabase() AND name IN ('stored_records', 'stored_records_local')
     HAVING countIf(name = 'stored_records') > 0`,
  );
  for (const found of [applied, shown]) if (found) assertCompatible(found, layout.cluster);
  return { database, applied, tables: await storedTables(database, layout, "system.tables") };
}

async function storedTables(database: Database, layout: Layout, source: string): Promise<StoredTable[]> {
  const rows = await database.rows<{ name: string; definition: string; hasRows: boolean }>(
    `SELECT name, create_table_query AS definition, toBool(total_rows > 0) AS hasRows
     FROM ${source}
     WHERE database = {database:String} AND name IN {names:Array(String)}`,
    { database: database.name, names: EXPIRING_TABLES.map((table) => localTable(table, layout)) },
  );
  return EXPIRING_TABLES.flatMap((table) =>
    rows
      .filter(({ name }) => name === localTable(table, layout))
      .map(({ definition, hasRows }) => ({ table, ttl: parseTtlDays(table, definition), hasRows })),
  );
}

async function currentRetention(nodes: Node[], layout: Layout): Promise<Retention> {
  const tables = nodes.flatMap((node) => node.tables);
  const [first] = nodes;
  const isShown = (table: ExpiringTable) =>
    tables.some((each) => each.table === table && (each.hasRows || each.ttl.rows !== null));
  // A node that has just joined the cluster has no tables, and its DDL may reach the nodes that do.
  if (first && layout.cluster && !EXPIRING_TABLES.every(isShown)) {
    // Without the view, the user would need a grant on system.tables.
    const columns = "database, name, create_table_query, total_rows";
    const everyNode = `clusterAllReplicas('${layout.cluster}', view(
      SELECT ${columns} FROM system.tables WHERE database = '${first.database.name}'))`;
    tables.push(...(await storedTables(first.database, layout, everyNode)));
  }
  return retentionInEffect(tables, JSON.parse(nodes.find((node) => node.applied)?.applied?.retention || "{}"));
}

async function migrateNode(
  { database, applied, tables }: Node,
  layout: Layout,
  retention: TelemetryRetention,
  configured: Retention,
): Promise<void> {
  const history = { version: SCHEMA_VERSION, cluster: layout.cluster ?? "", retention: JSON.stringify(retention) };
  const isNew = !tables.some(({ table }) => table === "stored_runs");
  const statements = migrationStatements(applied?.version ?? 0, layout);
  for (const statement of [...(isNew ? createPartitionedRuns(layout) : []), ...statements])
    await database.command(statement);

  for (const table of EXPIRING_TABLES) {
    const stored = tables.find((each) => each.table === table);
    const wanted = ttlDays(table, retention);
    // An operator has removed or rewritten this TTL. Only the config may replace it, since that can delete data.
    if (stored?.hasRows && stored.ttl.rows === null && configured[EXPIRING[table].period] === undefined) {
      wanted.rows = null;
      wanted.content = configured.content_days ?? null;
    }
    const changed = !isDeepStrictEqual(stored?.ttl, { ...wanted, content: wanted.content ?? stored?.ttl.content });
    if (!changed && statements.length === 0) continue;
    // Applying a changed retention to the stored parts can take hours, so the server does it in the background. If only
    // the schema changed, the parts are left as they are. Another node's parts are not visible from here.
    const materialize = changed && (layout.replicated || stored?.hasRows) ? 1 : 0;
    // The history of alerts is kept as long as runs are.
    const alerts = table === "stored_runs" && wanted.rows !== null ? [alertEventsTtl(wanted.rows, layout)] : [];
    for (const statement of [...alerts, ...ttlStatements(table, wanted, layout)])
      await database.command(statement, {}, { alter_sync: "0", materialize_ttl_after_modify: materialize });
  }

  const { audit_days } = configured;
  if (audit_days !== undefined && audit_days !== JSON.parse(applied?.retention || "{}").audit_days)
    await database.command(auditEventsTtl(audit_days, layout), {}, { alter_sync: "0" });

  if (statements.length > 0) await database.command(versionCommentStatement(layout));
  if (!isDeepStrictEqual(applied, history)) {
    await database.command(
      "INSERT INTO schema_history SELECT {version:UInt32}, {cluster:String}, {retention:String}, now64(6)",
      history,
    );
  }
}

export const versionCommentStatement = (layout: Layout): string =>
  `ALTER TABLE ${localTable("stored_records", layout)} ${onCluster(layout)} MODIFY COMMENT 'Runlight schema ${SCHEMA_VERSION}'`;

function assertCompatible(applied: { version: number; cluster: string }, cluster: string | null): void {
  if (applied.version > SCHEMA_VERSION) {
    throw new SchemaError(
      `the database has schema version ${applied.version}, and this release knows ${SCHEMA_VERSION}: upgrade Runlight`,
    );
  }
  if (applied.cluster !== (cluster ?? "")) {
    const flag = applied.cluster ? `with --cluster ${applied.cluster}` : "without --cluster";
    throw new SchemaError(`the database was created ${flag}: start the same way, or name another database`);
  }
}

export async function createDatabase(address: Address, cluster: string | null): Promise<Layout> {
  await assertSupportedVersion(address);
  const server = new Database({ ...address, database: "system" });
  try {
    const layout = cluster === null ? SINGLE_SERVER : await clusterLayout(server, cluster);
    // The user may lack the permission to create a database, if an operator has created it already.
    const [exists] = await server.rows<{ result: number }>(`EXISTS DATABASE ${address.database}`);
    if (!exists?.result) await server.command(`CREATE DATABASE IF NOT EXISTS ${address.database} ${onCluster(layout)}`);
    return layout;
  } finally {
    await server.close();
  }
}

export async function assertSupportedVersion(address: Address): Promise<void> {
  // An old server may not know the settings that `Database` sends, and would fail with another error.
  const connection = new Connection({ ...address, database: "system" });
  const { rows } = await connection
    .request({ query: `SELECT version() AS version FORMAT ${JSON_FORMAT}`, settings: {} }, ({ body }) =>
      readJsonReply<{ version: string }>(body),
    )
    .finally(() => connection.close());
  const version = rows[0]?.version ?? "";
  const [year = 0, month = 0] = version.split(".").map(Number);
  if (year < OLDEST_CLICKHOUSE[0] || (year === OLDEST_CLICKHOUSE[0] && month < OLDEST_CLICKHOUSE[1])) {
    throw new SchemaError(
      `the server at ${address.url} is ClickHouse ${version}, and Runlight needs ClickHouse ${OLDEST_CLICKHOUSE.join(".")} or later: upgrade the server`,
    );
  }
}

async function clusterLayout(server: Database, cluster: string): Promise<Layout> {
  const nodes = await server.rows("SELECT 1 FROM system.clusters WHERE cluster = {cluster:String}", { cluster });
  if (nodes.length === 0) throw new SchemaError(`ClickHouse has no cluster "${cluster}": see its remote_servers`);
  // The table exists only on a server that has a Keeper configured.
  const [keeper] = await server.rows<{ result: number }>("EXISTS TABLE system.zookeeper");
  return { cluster, replicated: Boolean(keeper?.result) };
}
