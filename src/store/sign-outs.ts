/**
 * The sessions that were signed out. They have a database of their own, so that no project's SQL can read them, and so
 * that restoring a project's backup brings no session back.
 */
import { errorMessage } from "../input/errors.ts";
import { ClickHouseError, UnavailableError } from "./clickhouse-errors.ts";
import { type Address, Database } from "./database.ts";
import { createTable, type TableDefinition } from "./layout.ts";
import { createDatabase } from "./migrate.ts";
import { insertRows } from "./native/insert.ts";
import { field, string, time } from "./native/rows.ts";

export interface SignOut {
  /** The SHA-256 hash of a session's secret, or of a person's id if all of their sessions have ended. */
  hash: string;
  /** Epoch milliseconds, by the collector's clock, as a session's start is. */
  at: number;
}

export const MAX_SESSION_DAYS = 30;

const TABLE: TableDefinition = {
  name: "sign_outs",
  columns: "hash String, signed_out_at DateTime64(6, 'UTC')",
  engine: ["ReplacingMergeTree", "signed_out_at"],
  keys: `
    ORDER BY hash
    TTL toDateTime(signed_out_at) + INTERVAL ${MAX_SESSION_DAYS + 1} DAY
    SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`,
  shardBy: "hash",
};

const FIELDS = [
  field("hash", string, ({ hash }: SignOut) => hash),
  field("signed_out_at", time, ({ at }: SignOut) => at),
];

/** A project's name cannot begin with `_`, so no project has this database. */
const inOwnDatabase = (address: Address): Address => ({ ...address, database: `${address.database}__sign_in` });

/** A use that ClickHouse refuses creates the table, and is tried once more. */
export class SignOutTable {
  readonly #writers: Address[];
  readonly #cluster: string | null;
  readonly #database: Database;

  /** `writers` are those of the project `default`. */
  constructor(writers: [Address, ...Address[]], cluster: string | null) {
    this.#writers = writers.map(inOwnDatabase);
    this.#cluster = cluster;
    this.#database = new Database(inOwnDatabase(writers[0]));
  }

  add(signOuts: SignOut[]): Promise<void> {
    return this.#use((database) => insertRows(database, TABLE.name, FIELDS, signOuts));
  }

  since(oldest: number): Promise<SignOut[]> {
    const query = `
      SELECT hash, toUnixTimestamp64Milli(signed_out_at) AS at
      FROM ${TABLE.name}
      WHERE at >= {oldest:Int64}`;
    return this.#use((database) => database.rows<SignOut>(query, { oldest }));
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  async #use<Result>(task: (database: Database) => Promise<Result>): Promise<Result> {
    try {
      // The task goes first, because DDL waits for every replica, and sessions must work while one is down.
      return await task(this.#database).catch(async (error) => {
        if (!(error instanceof ClickHouseError)) throw error;
        await this.#create();
        return task(this.#database);
      });
    } catch (error) {
      const message = `cannot check sessions in ClickHouse's database ${this.#database.name}: ${errorMessage(error)}`;
      throw new UnavailableError(message, { cause: error });
    }
  }

  async #create(): Promise<void> {
    for (const address of this.#writers) {
      const layout = await createDatabase(address, this.#cluster);
      const database = new Database(address);
      try {
        for (const statement of createTable(TABLE, layout)) await database.command(statement);
      } finally {
        await database.close();
      }
      if (layout.replicated) return;
    }
  }
}
