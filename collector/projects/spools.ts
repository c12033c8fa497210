import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { DEFAULT_PROJECT, PROJECT_NAME } from "../../src/input/project.ts";
import type { SharedCapacity } from "../runtime/shared-capacity.ts";
import { projectFolder } from "../settings.ts";
import { Spool } from "../spool/spool.ts";

export const spoolFolder = (data: string, project: string): string => join(projectFolder(data, project), "spool");

/** The projects that have a spool in a data folder, whether or not the config file still names them. */
export async function projectsWithSpool(data: string): Promise<string[]> {
  const parent = join(data, "projects");
  const names = existsSync(parent) ? await readdir(parent) : [];
  const others = names.filter((name) => PROJECT_NAME.test(name) && name !== DEFAULT_PROJECT).sort();
  return [DEFAULT_PROJECT, ...others].filter((project) => existsSync(spoolFolder(data, project)));
}

/** The spool of a project that has left the config file is not stored, but it still takes room on the disk. */
export async function countRemovedSpools(
  data: string,
  configured: ReadonlyMap<string, unknown>,
  capacity: SharedCapacity,
  log: Logger,
): Promise<void> {
  for (const project of await projectsWithSpool(data)) {
    if (configured.has(project)) continue;
    const folder = spoolFolder(data, project);
    const { bytes } = await Spool.open(folder, Number.POSITIVE_INFINITY);
    if (bytes === 0) continue;
    capacity.add(bytes);
    log.warn(
      `the config file has no project ${project}, and ${bytes} bytes of its spans wait in ${folder}: to store them, add the project again or run "runlight drain"`,
    );
  }
}
