import { type Address, Database } from "./database.ts";
import { type Layout, onCluster, SINGLE_SERVER } from "./layout.ts";
import { recordsAndRuns } from "./migrations/001-records-and-runs.ts";
import { contentPieces } from "./migrations/002-content-pieces.ts";
import { DEFAULT_RETENTION, type Retention, retentionStatements } from "./retention.ts";
import { VIEWS } from "./views.ts";

/**
 * A released migration never changes: add another, even if only to renew the views. Every statement must be safe to
 * repeat, which is all that collectors starting together, or one that died halfway, need.
 */
const MIGRATIONS: ((layout: Layout) => string[])[] = [recordsAndRuns, contentPieces];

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

/** Brings one server, or with a Keeper its whole cluster, to today's schema and retention. */
export async function migrate(address: Address, cluster: string | null, asked: Retention): Promise<Layout> {
  const layout = await createDatabase(address, cluster);
  const database = new Database(address, MIGRATION_TIMEOUT_MS);
  try {
    await database.command(`
      CREATE TABLE IF NOT EXISTS schema_history (version UInt32, cluster String, retention String, applied_at DateTime64(6))
      ENGINE = MergeTree ORDER BY applied_at`);
    const [applied] = await database.rows<{ version: number; cluster: string; retention: string }>(
      "SELECT version, cluster, retention FROM schema_history ORDER BY version DESC, applied_at DESC LIMIT 1",
    );
    if (applied) refuseMismatch(applied, cluster);

    const retention: Required<Retention> = {
      ...DEFAULT_RETENTION,
      ...JSON.parse(applied?.retention || "{}"),
      ...asked,
    };
    const wanted = { version: SCHEMA_VERSION, cluster: cluster ?? "", retention: JSON.stringify(retention) };
    const statements = migrationStatements(applied?.version ?? 0, layout);
    if (statements.length === 0 && applied?.retention === wanted.retention) return layout;
    for (const statement of statements) await database.command(statement);
    // Applying it to the stored parts can take hours, which the server does in the background. A new column needs none.
    const isNew = applied?.retention !== wanted.retention;
    for (const statement of retentionStatements(retention, layout))
      await database.command(statement, {}, { alter_sync: "0", materialize_ttl_after_modify: isNew ? 1 : 0 });
    await database.command(
      "INSERT INTO schema_history SELECT {version:UInt32}, {cluster:String}, {retention:String}, now64(6)",
      wanted,
    );
    return layout;
  } finally {
    await database.close();
  }
}

function refuseMismatch(applied: { version: number; cluster: string }, cluster: string | null): void {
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
    // An operator may have made the database for a user who lacks the right to.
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
