import { type Address, Database } from "./database.ts";

/** The database into which a restore copies the backup, so that the one in use stays untouched until the copy is whole. */
export const stagingDatabase = (database: string): string => `${database}_restoring`;

/** The name that the database in use has while the copy takes its place. It exists only during that swap. */
export const replacedDatabase = (database: string): string => `${database}_replaced`;

/** Reads `system.databases` and not `EXISTS DATABASE`, which fails for a user who has no grant on that name. */
export async function databaseExists(server: Database, name: string): Promise<boolean> {
  return (await server.rows("SELECT 1 FROM system.databases WHERE name = {name:String}", { name })).length > 0;
}

export class BeingReplacedError extends Error {}

/** A migration during the swap would create an empty database, or apply the wrong retention to the restored one. */
export async function assertNotBeingReplaced(address: Address): Promise<void> {
  const server = new Database({ ...address, database: "system" });
  const replaced = replacedDatabase(address.database);
  if (await databaseExists(server, replaced).finally(() => server.close())) {
    throw new BeingReplacedError(
      `a restore is replacing the database, and keeps the earlier data in ${replaced}. ` +
        'If that restore was interrupted, stop the collector and run "runlight restore" again with --replace',
    );
  }
}
