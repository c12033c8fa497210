import { errorMessage } from "../input/errors.ts";
import { DEFAULT_PROJECT, nameInProject } from "../input/project.ts";
import { type BackupLocation, createBackup, storedProjects } from "./backup.ts";
import { UnavailableError } from "./clickhouse-errors.ts";
import { type Address, Database } from "./database.ts";
import type { Layout } from "./layout.ts";
import { assertSupportedVersion, migrate, SchemaError } from "./migrate.ts";
import { ReadOnlySql, type Sql } from "./read-only-sql.ts";
import { assertNotBeingReplaced } from "./restore-databases.ts";
import type { Retention } from "./retention.ts";
import type { SqlAccess } from "./sql-access.ts";

export interface StorageOptions {
  /** The first is used. A cluster without a Keeper passes no DDL on, so there every node is named. */
  writers: [Address, ...Address[]];
  reader: Address;
  cluster: string | null;
  retention: Retention;
}

const DDL_TIMEOUT_MS = 6 * 3_600_000;

/** The collector's connections. The first use migrates; while that fails, each use tries again. */
export class Storage {
  readonly #options: StorageOptions;
  readonly #database: Database;
  readonly #readOnly: ReadOnlySql;
  #migrated: Promise<Layout> | undefined;

  constructor(options: StorageOptions) {
    this.#options = options;
    this.#database = new Database(options.writers[0]);
    this.#readOnly = new ReadOnlySql(options.reader, () => this.layout());
  }

  get databaseName(): string {
    return this.#database.name;
  }

  async database(): Promise<Database> {
    await this.layout();
    return this.#database;
  }

  readonly sql: Sql = (...query) => this.#readOnly.run(...query);

  /** The SQL of a caller who may not read everything. */
  sqlFor(access: SqlAccess): Sql {
    return this.#readOnly.limitedTo(access);
  }

  /** Runs DDL, such as a deletion, so that it reaches every node. */
  async onEveryNode(task: (database: Database, layout: Layout) => Promise<void>): Promise<void> {
    const layout = await this.layout();
    for (const address of this.#options.writers.slice(0, layout.replicated ? 1 : undefined)) {
      const database = new Database(address, DDL_TIMEOUT_MS);
      await task(database, layout).finally(() => database.close());
    }
  }

  /** Backs up this database, which is that of `project`. */
  async backUp(location: BackupLocation, project = DEFAULT_PROJECT): Promise<void> {
    await this.layout();
    const [address] = this.#options.writers;
    const database = address.database.slice(0, address.database.length - nameInProject("", project).length);
    await createBackup({ ...address, database }, location, [project]);
  }

  /**
   * Backs up this database, which is that of `default`, with those of the other projects. `isOwn` decides on a database
   * that is named like a project's and is not among `known`. Returns the projects in the backup.
   */
  async backUpAll(location: BackupLocation, known: string[], isOwn: (project: string) => boolean): Promise<string[]> {
    await this.layout();
    const [address] = this.#options.writers;
    const projects = (await storedProjects(address, known)).filter((name) => known.includes(name) || isOwn(name));
    await createBackup(address, location, projects);
    return projects;
  }

  layout(): Promise<Layout> {
    this.#migrated ??= this.#migrate().catch((error) => {
      this.#migrated = undefined;
      if (error instanceof SchemaError) throw error;
      throw new UnavailableError(`cannot use ClickHouse at ${this.#options.writers[0].url}: ${errorMessage(error)}`, {
        cause: error,
      });
    });
    return this.#migrated;
  }

  async close(): Promise<void> {
    await Promise.all([this.#database.close(), this.#readOnly.close()]);
  }

  async #migrate(): Promise<Layout> {
    const { writers, cluster, retention } = this.#options;
    await assertSupportedVersion(writers[0]);
    await assertNotBeingReplaced(writers[0]);
    // Two collectors that start together can trip over each other's statements, which are all safe to repeat.
    return migrate(writers, cluster, retention).catch(() => migrate(writers, cluster, retention));
  }
}
