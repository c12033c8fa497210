import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Config } from "../collector/config.ts";
import { Pipeline } from "../collector/pipeline.ts";
import { createMetrics } from "../collector/runtime/metrics.ts";
import { lockFolder } from "../collector/spool/folder-lock.ts";
import { Spool } from "../collector/spool/spool.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { SchemaError } from "../src/store/migrate.ts";
import { Storage, type StorageOptions } from "../src/store/storage.ts";

export interface DrainSettings extends Pick<StorageOptions, "writers" | "cluster"> {
  data: string;
  quietMs: number;
  /** How long to keep trying while the spool does not shrink. */
  timeoutMs: number;
}

export interface Drained {
  drainedBytes: number;
  /** Files that ClickHouse refused, now or in the folder's earlier life. */
  setAside: string[];
}

const RETRY_MS = 1000;

/** Stores and analyses what a stopped collector left in its spool. Throws unless all of the queue got through. */
export async function drain(settings: DrainSettings, config: Config, log: Logger): Promise<Drained> {
  const folder = join(settings.data, "spool");
  // A mistyped folder must not pass for an empty spool.
  if (!existsSync(folder)) throw new UserError(`${settings.data} holds no spool: give the collector's --data folder`);
  const unlock = await lockFolder(settings.data);
  try {
    const spool = await Spool.open(folder, Number.POSITIVE_INFINITY);
    const drainedBytes = spool.bytes;
    let reported = false;
    for (let progressAt = Date.now(); spool.sealed.length > 0; ) {
      const before = spool.bytes;
      try {
        await send(spool, settings, config, log);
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
    return { drainedBytes, setAside: await setAsideIn(folder) };
  } finally {
    await unlock();
  }
}

async function send(spool: Spool, settings: DrainSettings, config: Config, log: Logger): Promise<void> {
  const { writers, cluster, data, quietMs } = settings;
  const [address] = writers;
  // With no retention given, the database keeps its own. An old config file must not be able to delete data.
  const storage = new Storage({ writers, reader: address, cluster, retention: {} });
  const metrics = createMetrics(spool, Number.POSITIVE_INFINITY);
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
