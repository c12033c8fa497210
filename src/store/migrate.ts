import { type Address, Database } from "./database.ts";
import { type Layout, onCluster, SINGLE_SERVER } from "./layout.ts";
import { recordsAndRuns } from "./migrations/001-records-and-runs.ts";
import { contentPieces } from "./migrations/002-content-pieces.ts";
import { analysisState } from "./migrations/003-analysis-state.ts";
import { DEFAULT_RETENTION, type Retention, retentionStatements } from "./retention.ts";
import { VIEWS } from "./views.ts";

/**
 * A released migration never changes, and a change to a view needs a migration too. Version 3 is not released, so
 * changes go into it. Every statement must be safe to repeat, because several collectors may migrate at the same time
 * and one may be killed halfway.
 */
const MIGRATIONS: ((layout: Layout) => string[])[] = [recordsAndRuns, contentPieces, analysisState];

const MIGRATION_TIMEOUT_MS = 3_600_000;

export const SCHEMA_VERSION = MIGRATIONS.length;

/** The database cannot be used as it is, and waiting will not change that. */
export class SchemaError extends Error {}

export function migrationStatements(from: number, layout: Layout): string[] {
  const views = Object.entries(VIEWS).map(
    ([name, select]) => `CREATE OR REPLACE VIEW ${name} ${onCluster(layout)} AS ${select}`,
  );
  return from === SCHEMA_VERSION ? [] : [...MIGRATIONS.slice(from).flatMap((migration) => migration(layout)), ...views];
}

/** Brings one server, or with a Keeper its whole cluster, to the current schema and retention. */
export async function migrate(address: Address, cluster: string | null, configured: Retention): Promise<Layout> {
  const layout = await createDatabase(address, cluster);
  const database = new Database(address, MIGRATION_TIMEOUT_MS);
  try {
    await database.command(`
      CREATE TABLE IF NOT EXISTS schema_history (version UInt32, cluster String, retention String, applied_at DateTime64(6))
      ENGINE = MergeTree ORDER BY applied_at`);
    const [applied] = await database.rows<{ version: number; cluster: string; retention: string }>(
      "SELECT version, cluster, retention FROM schema_history ORDER BY version DESC, applied_at DESC LIMIT 1",
    );
    if (applied) assertCompatible(applied, cluster);

    const retention: Required<Retention> = {
      ...DEFAULT_RETENTION,
      ...JSON.parse(applied?.retention || "{}"),
      ...configured,
    };
    const wanted = { version: SCHEMA_VERSION, cluster: cluster ?? "", retention: JSON.stringify(retention) };
    const statements = migrationStatements(applied?.version ?? 0, layout);
    if (statements.length === 0 && applied?.retention === wanted.retention) return layout;
    for (const statement of statements) await database.command(statement);
    // Applying a changed retention to the stored parts can take hours, so the server does it in the background. If only
    // the schema changed, the parts are left as they are.
    const retentionChanged = applied?.retention !== wanted.retention;
    for (const statement of retentionStatements(retention, layout))
      await database.command(
        statement,
        {},
        { alter_sync: "0", materialize_ttl_after_modify: retentionChanged ? 1 : 0 },
      );
    await database.command(
      "INSERT INTO schema_history SELECT {version:UInt32}, {cluster:String}, {retention:String}, now64(6)",
      wanted,
    );
    return layout;
  } finally {
    await database.close();
  }
}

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

async function createDatabase(address: Address, cluster: string | null): Promise<Layout> {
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

async function clusterLayout(server: Database, cluster: string): Promise<Layout> {
  const nodes = await server.rows("SELECT 1 FROM system.clusters WHERE cluster = {cluster:String}", { cluster });
  if (nodes.length === 0) throw new SchemaError(`ClickHouse has no cluster "${cluster}": see its remote_servers`);
  // The table exists only on a server that has a Keeper configured.
  const [keeper] = await server.rows<{ result: number }>("EXISTS TABLE system.zookeeper");
  return { cluster, replicated: Boolean(keeper?.result) };
}
