import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { type Config, type FileConfig, projectsIn } from "../collector/config.ts";
import { Pipeline } from "../collector/pipeline.ts";
import { projectAddresses } from "../collector/projects/addresses.ts";
import { projectsWithSpool, spoolFolder } from "../collector/projects/spools.ts";
import { createMetrics } from "../collector/runtime/metrics.ts";
import { projectFolder } from "../collector/settings.ts";
import { lockFolder } from "../collector/spool/folder-lock.ts";
import { Spool } from "../collector/spool/spool.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import { SchemaError } from "../src/store/migrate.ts";
import { Storage, type StorageOptions } from "../src/store/storage.ts";

export interface DrainSettings extends Pick<StorageOptions, "writers" | "cluster"> {
  data: string;
  /** Undefined for every project that has a spool in the folder. */
  project: string | undefined;
  quietMs: number;
  /** How long to keep trying while the spool does not shrink. */
  timeoutMs: number;
}

export interface Drained {
  project: string;
  drainedBytes: number;
  /** Files that ClickHouse refused, now or in the folder's earlier life. */
  setAside: string[];
}

const RETRY_MS = 1000;

/**
 * Stores and analyses what a stopped collector left in its spools. Throws unless all of the queues got through, but
 * only after every project has had its turn.
 */
export async function drain(settings: DrainSettings, config: FileConfig, log: Logger): Promise<Drained[]> {
  const found = await projectsWithSpool(settings.data);
  const projects = found.filter((name) => name === (settings.project ?? name));
  // A mistyped folder or project must not pass for an empty spool.
  if (found.length === 0) throw new UserError(`${settings.data} holds no spool: give the collector's --data folder`);
  if (projects.length === 0)
    throw new UserError(`${settings.data} holds no spool of ${settings.project}: it has those of ${found.join(", ")}`);

  const unlock = await lockFolder(settings.data);
  const drained: Drained[] = [];
  const failures: string[] = [];
  for (const project of projects) {
    const isDefault = project === DEFAULT_PROJECT;
    await drainProject(project, settings, config, isDefault ? log : log.child({ project })).then(
      (result) => drained.push(result),
      (error) => failures.push(`${found.length > 1 ? `project ${project}: ` : ""}${errorMessage(error)}`),
    );
  }
  await unlock();
  if (failures.length > 0) throw new UserError(failures.join("; "));
  return drained;
}

async function drainProject(project: string, settings: DrainSettings, file: FileConfig, log: Logger): Promise<Drained> {
  const folder = spoolFolder(settings.data, project);
  const spool = await Spool.open(folder, Number.POSITIVE_INFINITY);
  const drainedBytes = spool.bytes;
  const config = projectsIn(file).get(project);
  if (!config && drainedBytes > 0)
    log.warn(
      `the config file has no project ${project}, so its runs get the prices and the policy of ${DEFAULT_PROJECT}`,
    );
  const { writers } = projectAddresses(project, settings.writers, settings.writers[0]);
  const own = { ...settings, writers, data: projectFolder(settings.data, project) };

  let reported = false;
  for (let progressAt = Date.now(); spool.sealed.length > 0; ) {
    const before = spool.bytes;
    try {
      await send(spool, own, config ?? file, log);
    } catch (error) {
      if (spool.bytes < before) progressAt = Date.now();
      if (error instanceof SchemaError || Date.now() - progressAt >= settings.timeoutMs) {
        throw new UserError(`${spool.bytes} bytes stay in the spool: ${errorMessage(error)}`);
      }
      if (!reported) log.warn(`draining failed, and will be retried: ${errorMessage(error)}`);
      reported = true;
      await sleep(RETRY_MS);
    }
  }
  return { project, drainedBytes, setAside: await setAsideIn(folder) };
}

async function send(spool: Spool, settings: DrainSettings, config: Config, log: Logger): Promise<void> {
  const { writers, cluster, data, quietMs } = settings;
  const [address] = writers;
  // With no retention given, the database keeps its own. An old config file must not be able to delete data.
  const storage = new Storage({ writers, reader: address, cluster, retention: {} });
  const metrics = createMetrics(spool);
  const pipeline = new Pipeline({ spool, storage, address, data, config, quietMs, metrics, log });
  try {
    await pipeline.flush(false);
  } finally {
    await Promise.all([pipeline.dispatcher.stop(), storage.close()]);
  }
}

async function setAsideIn(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true });
  return names.filter((name) => name.endsWith(".spool")).map((name) => join(folder, name));
}
