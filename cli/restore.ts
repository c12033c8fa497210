import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { builtFile } from "../collector/runtime/built-files.ts";
import { embeddedFolder } from "../collector/settings.ts";
import { lockFolder } from "../collector/spool/folder-lock.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { DEFAULT_PROJECT, nameInProject } from "../src/input/project.ts";
import { BackupError } from "../src/store/backup.ts";
import type { Address } from "../src/store/database.ts";
import { backupsFolder } from "../src/store/embedded/config-files.ts";
import { startEmbedded } from "../src/store/embedded/server.ts";
import { projectsInBackup, type Restored, type RestoreTarget, restoreDatabases } from "../src/store/restore.ts";

export interface RestoreSettings {
  /** A name or, for the embedded ClickHouse, a path. */
  backup: string;
  data: string;
  /** Undefined for the embedded ClickHouse. */
  address: Address | undefined;
  disk: string | undefined;
  fromDatabase: string | undefined;
  /** Undefined for all that the backup holds. */
  project: string | undefined;
  /** The name that `project` has in the backup. */
  fromProject: string | undefined;
  replace: boolean;
}

export interface RestoredProject extends Restored {
  project: string;
}

/** Holds the data folder's lock throughout, so that its collector is not running and cannot start. */
export async function restore(settings: RestoreSettings): Promise<RestoredProject[]> {
  const { address, backup, data } = settings;
  if (!address) return restoreEmbedded(settings);
  // An external server can be restored from any machine, which then has no data folder and needs none.
  const unlock = existsSync(data) ? await lockFolder(data) : undefined;
  return restoreInto(address, backup, settings).finally(unlock);
}

async function restoreEmbedded(settings: RestoreSettings): Promise<RestoredProject[]> {
  const { backup, data, disk } = settings;
  if (disk) throw new UserError("the embedded ClickHouse has no disks: leave out --disk, or add --clickhouse URL");
  const folder = embeddedFolder(data);
  const isName = basename(backup) === backup;
  const path = resolve(isName ? join(backupsFolder(folder), backup) : backup);
  if (!existsSync(path)) {
    const hint = isName ? `: if it is in the current folder, write ./${backup}` : "";
    throw new UserError(`there is no backup at ${path}${hint}`);
  }
  const unlock = await lockFolder(data);
  try {
    const server = await startEmbedded({ folder, engineScript: builtFile("engine.js"), backups: dirname(path) });
    return await restoreInto(server.writer, basename(path), settings).finally(server.stop);
  } finally {
    await unlock();
  }
}

async function restoreInto(address: Address, name: string, settings: RestoreSettings): Promise<RestoredProject[]> {
  const { disk, fromDatabase = address.database, fromProject, replace } = settings;
  const location = { name, disk };
  try {
    const projects = projectsToRestore(await projectsInBackup(address, location), settings);
    const targets = projects.map(
      (project): RestoreTarget => ({
        address: { ...address, database: nameInProject(address.database, project) },
        options: { location, source: nameInProject(fromDatabase, fromProject ?? project), replace },
      }),
    );
    const restored = await restoreDatabases(targets as [RestoreTarget, ...RestoreTarget[]]);
    return restored.map((each, index) => ({ ...each, project: projects[index] as string }));
  } catch (error) {
    throw error instanceof BackupError ? error : new UserError(`cannot restore ${name}: ${errorMessage(error)}`);
  }
}

function projectsToRestore(held: string[] | undefined, { project, fromProject }: RestoreSettings): string[] {
  if (project === undefined) return held ?? [DEFAULT_PROJECT];
  const source = fromProject ?? project;
  if (held && !held.some((name) => nameInProject("", name) === nameInProject("", source)))
    throw new BackupError(`the backup holds no project named ${source}: it has ${held.join(", ")}`);
  return [project];
}
