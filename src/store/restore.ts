import { setTimeout as sleep } from "node:timers/promises";
import { ClickHouseError, type ClickHouseSettings } from "@clickhouse/client";
import { errorMessage } from "../input/errors.ts";
import {
  BACKUP_TIMEOUT_MS,
  BackupError,
  type BackupLocation,
  CLUSTER_REFUSAL,
  knownRefusal,
  locationSql,
  summary,
} from "./backup.ts";
import { readManifest } from "./backup-manifest.ts";
import { type Address, Database } from "./database.ts";
import { migrate, SCHEMA_VERSION } from "./migrate.ts";
import { databaseExists, replacedDatabase, stagingDatabase } from "./restore-databases.ts";
import { VIEWS } from "./views.ts";

export interface RestoreOptions {
  location: BackupLocation;
  /** The name that the database has in the backup. */
  source: string;
  /** Whether data in the target may be deleted. */
  replace: boolean;
}

export interface Restored {
  runs: number;
  /** The backup's schema version, from which it was migrated. */
  schemaVersion: number;
}

/** A collector writes to these before it has received anything, or they only follow from other tables. */
const BOOKKEEPING_TABLES = ["schema_history", "stored_state", "stored_alert_events", "rollups"];

/** An unfinished migration that has changed no table for this long is taken to have been interrupted. */
const MIGRATION_IDLE_SECONDS = 5;

export interface RestoreTarget {
  address: Address;
  options: RestoreOptions;
}

/**
 * Replaces databases of one server with those in a backup. Each is copied into a staging database and checked there,
 * and only when all are whole does each change names with its copy. A failure leaves the targets as they were, except
 * for those that have already changed names.
 */
export function restoreDatabases(targets: [RestoreTarget, ...RestoreTarget[]]): Promise<Restored[]> {
  return onServer(targets[0].address, async (server) => {
    const restores = targets.map(({ address, options }) => new Restore(server, address, options));
    for (const restore of restores) await restore.prepare();

    const restored: Restored[] = [];
    try {
      const versions = new Map<Restore, number>();
      for (const restore of restores) versions.set(restore, await restore.copy());
      for (const [restore, schemaVersion] of versions) restored.push({ schemaVersion, runs: await restore.swap() });
    } catch (error) {
      // The next restore drops what this one cannot, and the first error is the one to report.
      for (const restore of restores) await restore.dropStaging().catch(() => {});
      if (restored.length === 0) throw error;
      const done = targets.slice(0, restored.length).map(({ address }) => address.database);
      throw new BackupError(
        `the restore ended after ${done.join(", ")}, and the other databases are as they were: ${summary(error)}`,
      );
    }
    for (const restore of restores) await restore.dropEarlierData();
    return restored;
  });
}

/** Undefined for a backup that does not list its projects, such as one of `default` alone. */
export function projectsInBackup(address: Address, location: BackupLocation): Promise<string[] | undefined> {
  return onServer(address, (server) =>
    readManifest(server, (what, session) =>
      server.command(`RESTORE ${what} FROM ${locationSql(location)}`, { ...location }, session),
    ).catch((error) => {
      throw error instanceof ClickHouseError ? copyError(error) : error;
    }),
  );
}

async function onServer<Result>(address: Address, task: (server: Database) => Promise<Result>): Promise<Result> {
  const server = new Database({ ...address, database: "system" }, BACKUP_TIMEOUT_MS);
  try {
    return await task(server);
  } catch (error) {
    throw knownRefusal(error) ?? error;
  } finally {
    await server.close();
  }
}

class Restore {
  readonly #server: Database;
  readonly #address: Address;
  readonly #options: RestoreOptions;
  readonly #target: string;
  readonly #staging: string;
  readonly #replaced: string;
  /**
   * ClickHouse runs one statement of a session at a time, and goes on with a RESTORE whose client has gone. A fixed
   * session therefore keeps a second restore from dropping the staging database while the first one fills it.
   */
  readonly #session: ClickHouseSettings;

  constructor(server: Database, address: Address, options: RestoreOptions) {
    this.#server = server;
    this.#address = address;
    this.#options = options;
    this.#target = address.database;
    this.#staging = stagingDatabase(address.database);
    this.#replaced = replacedDatabase(address.database);
    this.#session = { session_id: this.#staging };
  }

  async prepare(): Promise<void> {
    await this.#assertReplaceable(this.#target);
    await this.#drop(this.#staging);
    if (await databaseExists(this.#server, this.#replaced)) {
      await this.#undoSwap();
      await this.#assertReplaceable(this.#target);
    }
  }

  /** Returns the backup's schema version. */
  async copy(): Promise<number> {
    const schemaVersion = await this.#readSchemaVersion();
    await this.#restore(`DATABASE ${this.#options.source} AS ${this.#staging}`);
    await this.#verifyChecksums();
    return schemaVersion;
  }

  dropStaging(): Promise<void> {
    return this.#drop(this.#staging);
  }

  /** After the swap, the staging database holds what the target held. */
  dropEarlierData(): Promise<void> {
    return this.dropStaging().catch((error) => {
      throw new BackupError(
        `the backup is restored, but the earlier data remains in the database ${this.#staging}: ${errorMessage(error)}`,
      );
    });
  }

  async #assertReplaceable(database: string): Promise<void> {
    const tables = await this.#tablesOf(database);
    if (tables.some(({ engine }) => engine === "Distributed")) throw new BackupError(CLUSTER_REFUSAL);
    if (!this.#options.replace && tables.some(({ name, rows }) => rows && !BOOKKEEPING_TABLES.includes(name))) {
      throw new BackupError(
        `the database ${this.#target} already holds data: pass --replace to delete that data and restore the backup`,
      );
    }
  }

  /** Restores only the history, so that an unusable backup is refused before its data is copied. */
  async #readSchemaVersion(): Promise<number> {
    await this.#server.command(`CREATE DATABASE ${this.#staging}`);
    await this.#restore(`TABLE ${this.#options.source}.schema_history AS ${this.#staging}.schema_history`);
    const applied = await this.#latestMigration(this.#staging);
    await this.#drop(this.#staging);
    if (!applied) throw new BackupError("the backup was taken before its database was first migrated, and is empty");
    if (applied.cluster) throw new BackupError(CLUSTER_REFUSAL);
    if (applied.version > SCHEMA_VERSION) {
      throw new BackupError(
        `the backup has schema version ${applied.version}, and this release knows ${SCHEMA_VERSION}: restore it with a newer Runlight`,
      );
    }
    return applied.version;
  }

  /** RESTORE notices a data file that is missing or has the wrong size, but not one whose bytes have changed. */
  async #verifyChecksums(): Promise<void> {
    for (const { name, engine } of await this.#tablesOf(this.#staging)) {
      if (!engine.endsWith("MergeTree")) continue;
      const [check] = await this.#server.rows<{ result: number }>(
        `CHECK TABLE ${this.#staging}.{name:Identifier}`,
        { name },
        { ...this.#session, check_query_single_value_result: 1 },
      );
      if (!check?.result) throw new BackupError(`the backup is damaged: the table ${name} fails its checksums`);
    }
  }

  /** A collector that began to migrate the target would go on with the restored tables, and reset their retention. */
  async #waitForMigration(): Promise<void> {
    for (; ; await sleep(250)) {
      const tables = await this.#tablesOf(this.#target);
      if (tables.every(({ idleSeconds }) => idleSeconds > MIGRATION_IDLE_SECONDS)) return;
      if (!tables.some(({ name }) => name === "schema_history")) return;
      if (((await this.#latestMigration(this.#target))?.version ?? 0) >= SCHEMA_VERSION) return;
    }
  }

  /** Returns the number of runs. No collector begins a migration while the replaced database exists. */
  async swap(): Promise<number> {
    await this.#waitForMigration();
    // A view keeps the name of the database that it was restored into, so views are restored again after the renaming.
    for (const { name, engine, rows } of await this.#tablesOf(this.#staging)) {
      if (engine.endsWith("View") && rows === null)
        await this.#server.command(`DROP VIEW ${this.#staging}.{name:Identifier} SYNC`, { name });
    }
    await this.#server.command(`CREATE DATABASE IF NOT EXISTS ${this.#target}`);
    await this.#rename(this.#target, this.#replaced);
    try {
      // A collector that was left running may have stored data since the first check.
      await this.#assertReplaceable(this.#replaced);
      await this.#rename(this.#staging, this.#target);
      await this.#restore(
        `DATABASE ${this.#options.source} AS ${this.#target}`,
        "SETTINGS structure_only = 1, allow_different_table_def = 1",
      );
      await migrate(this.#address, null, {});
      const runs = await this.#recreateViewsAndCountRuns();
      // This renaming commits the restore. Dropping takes longer, and an interruption would leave half a database.
      await this.#rename(this.#replaced, this.#staging);
      return runs;
    } catch (error) {
      await this.#undoSwap();
      throw error;
    }
  }

  /** When RESTORE gives a database another name, it drops the aliases of the tables in a view's query. */
  async #recreateViewsAndCountRuns(): Promise<number> {
    const database = new Database(this.#address, BACKUP_TIMEOUT_MS);
    try {
      for (const [name, select] of Object.entries(VIEWS))
        await database.command(`CREATE OR REPLACE VIEW ${name} AS ${select}`);
      const [{ runs }] = (await database.rows("SELECT count() AS runs FROM runs")) as [{ runs: number }];
      return runs;
    } finally {
      await database.close();
    }
  }

  async #undoSwap(): Promise<void> {
    // The reply to the last renaming may have been lost after it took effect. The target is then the only whole copy.
    if (!(await databaseExists(this.#server, this.#replaced))) return;
    await this.#drop(this.#target);
    await this.#rename(this.#replaced, this.#target);
  }

  async #restore(what: string, settings = ""): Promise<void> {
    const { location } = this.#options;
    const statement = `RESTORE ${what} FROM ${locationSql(location)} ${settings}`;
    await this.#server.command(statement, { ...location }, this.#session).catch((error) => {
      throw restoreError(error, this.#options);
    });
  }

  #rename(from: string, to: string): Promise<void> {
    return this.#server.command(`RENAME DATABASE ${from} TO ${to}`);
  }

  #drop(database: string): Promise<void> {
    // By default, ClickHouse refuses to drop a table of more than 50 GB.
    const settings = { ...this.#session, max_table_size_to_drop: "0" };
    return this.#server.command(`DROP DATABASE IF EXISTS ${database} SYNC`, {}, settings);
  }

  /** `rows` is null for a table that stores none of its own, such as a view. */
  #tablesOf(database: string): Promise<{ name: string; engine: string; rows: number | null; idleSeconds: number }[]> {
    return this.#server.rows(
      `SELECT name, engine, total_rows AS rows, now() - metadata_modification_time AS idleSeconds
       FROM system.tables WHERE database = {database:String}`,
      { database },
    );
  }

  async #latestMigration(database: string): Promise<{ version: number; cluster: string } | undefined> {
    const [applied] = await this.#server.rows<{ version: number; cluster: string }>(
      `SELECT version, cluster FROM ${database}.schema_history ORDER BY version DESC LIMIT 1`,
    );
    return applied;
  }
}

function restoreError(error: unknown, { location, source }: RestoreOptions): BackupError {
  const type = error instanceof ClickHouseError ? error.type : undefined;
  if (type === "BACKUP_NOT_FOUND")
    return new BackupError(`there is no finished backup named ${location.name} at that location`);
  if (type === "BACKUP_ENTRY_NOT_FOUND") {
    return new BackupError(
      `the backup holds no Runlight database named ${source}: if the database had another name, pass it as --from-database, and another project as --from-project`,
    );
  }
  return copyError(error);
}

/** Damage shows as many different errors, so every error that has no better explanation is reported as possible damage. */
const copyError = (error: unknown): BackupError =>
  knownRefusal(error) ?? new BackupError(`the copy failed, and the backup may be damaged: ${summary(error)}`);
