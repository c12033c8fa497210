import { ClickHouseError } from "@clickhouse/client";
import { z } from "zod";
import { errorMessage } from "../input/errors.ts";
import { DEFAULT_PROJECT, nameInProject, PROJECT_NAME } from "../input/project.ts";
import { createManifest, MANIFEST } from "./backup-manifest.ts";
import { type Address, Database } from "./database.ts";
import { replacedDatabase, stagingDatabase } from "./restore-databases.ts";

/**
 * Where ClickHouse keeps a backup: in its backups folder, or on one of its disks. S3 is reached through a disk, so that
 * its keys stay in ClickHouse's configuration.
 */
export interface BackupLocation {
  name: string;
  disk?: string;
}

/** A backup or a restore was refused, and the message says what to change. */
export class BackupError extends Error {}

/** A backup is one statement, and it takes as long as the data needs to be copied. */
export const BACKUP_TIMEOUT_MS = 24 * 3_600_000;

export const CLUSTER_REFUSAL =
  "Runlight does not back up or restore a cluster: use ClickHouse's own BACKUP and RESTORE, as docs/operations.md describes";

export const backupName = z
  .string()
  .max(200)
  .regex(/^\w[\w.-]*$/, "use only letters, digits, _, - and . and do not begin with - or .");

/** The errors by which ClickHouse refuses a backup or a restore, and what each means here. */
const REFUSALS: Record<string, string> = {
  ACCESS_DENIED: "ClickHouse's user lacks a grant that docs/deployment.md lists",
  BAD_ARGUMENTS: "ClickHouse does not allow this location",
  INVALID_CONFIG_PARAMETER: "ClickHouse's configuration does not allow backups at this location",
  SESSION_IS_LOCKED: "ClickHouse is still running another restore of this database",
  SUPPORT_IS_DISABLED: "this ClickHouse does not support the archive format that the name ends in",
  UNKNOWN_DISK: "ClickHouse has no such disk",
};

/** The location as it stands in a statement. Its values are bound from the `BackupLocation`. */
export const locationSql = ({ disk }: BackupLocation): string =>
  disk === undefined ? "File({name:String})" : "Disk({disk:String}, {name:String})";

/**
 * The projects that have a database beside that of `default`, which `address` names. One that is not among `known` is
 * named after its database, which on a shared server may be another installation's.
 */
export async function storedProjects(address: Address, known: string[]): Promise<string[]> {
  const prefix = `${address.database}_`;
  const server = new Database({ ...address, database: "system" });
  const rows = await server
    .rows<{ database: string }>(
      "SELECT database FROM system.tables WHERE name = 'schema_history' AND startsWith(database, {prefix:String}) ORDER BY database",
      { prefix },
    )
    .finally(() => server.close());
  const others = rows
    .map(({ database }) => database)
    .filter((database) => ![stagingDatabase(""), replacedDatabase("")].some((suffix) => database.endsWith(suffix)))
    .map(
      (database) =>
        known.find((name) => nameInProject(address.database, name) === database) ?? database.slice(prefix.length),
    );
  return [DEFAULT_PROJECT, ...others.filter((name) => PROJECT_NAME.test(name) && name !== DEFAULT_PROJECT)];
}

/**
 * Has ClickHouse copy the projects' whole databases, with whichever tables they hold, while they stay in use. `address`
 * names the database of `default`.
 */
export async function createBackup(
  address: Address,
  location: BackupLocation,
  projects = [DEFAULT_PROJECT],
): Promise<void> {
  const database = new Database({ ...address, database: "system" }, BACKUP_TIMEOUT_MS);
  try {
    const parts = projects.map((project) => `DATABASE ${nameInProject(address.database, project)}`);
    // An installation without projects needs no manifest, and so no grant for one.
    const hasOthers = projects.some((project) => project !== DEFAULT_PROJECT);
    const session = hasOthers ? await createManifest(database, projects) : undefined;
    if (session) parts.push(`TEMPORARY TABLE ${MANIFEST}`);
    await database.command(`BACKUP ${parts.join(", ")} TO ${locationSql(location)}`, { ...location }, session);
  } catch (error) {
    if (error instanceof ClickHouseError && error.type === "BACKUP_ALREADY_EXISTS")
      throw new BackupError(`the name ${location.name} is taken by another backup: choose another name`);
    throw knownRefusal(error) ?? error;
  } finally {
    await database.close();
  }
}

export function knownRefusal(error: unknown): BackupError | undefined {
  if (!(error instanceof ClickHouseError)) return undefined;
  const cause = REFUSALS[error.type ?? ""];
  return cause ? new BackupError(`${cause}: ${summary(error)}`) : undefined;
}

/** An error about a data part goes on to list all its columns and files. */
export const summary = (error: unknown): string => errorMessage(error).trim().replace(/\n.*/s, "").slice(0, 500);
