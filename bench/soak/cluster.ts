/** Several collectors and their one ClickHouse, each in a process and on a disk of its own. */
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../src/store/embedded/server.ts";
import { type Server, scratchFolder } from "../measure/processes.ts";
import { type ClickHouse, startClickHouse } from "../systems/clickhouse.ts";
import { startCollector } from "../systems/runlight.ts";
import { CannotMountError, Disk } from "./disk.ts";

const COLLECTOR_DISK_MB = 128;
const DATABASE_DISK_MB = 256;
const RESTART_TIMEOUT_MS = 60_000;
const RESTART_PAUSE_MS = 250;

/** Each method resolves once the process runs again. */
export interface Member {
  /** Absent where no file system can be mounted. */
  disk?: Disk;
  killFor(ms: number): Promise<void>;
  pauseFor(ms: number): Promise<void>;
}

export interface CollectorMember extends Member {
  url: string;
  spoolFolder: string;
  /** The files in its spool, including those that ClickHouse refused. */
  spoolFiles(): Promise<string[]>;
  assertRunning(): void;
  log(): string;
}

export interface Cluster {
  collectors: CollectorMember[];
  database: Member & { client: ClickHouse };
  /** Why the members have no disks of their own, if they have none. */
  mountFailure?: string;
}

type OnStop = (step: () => unknown) => void;

export async function withCluster<Result>(
  size: number,
  nodeFlags: string[],
  task: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const folder = scratchFolder();
  const steps: (() => unknown)[] = [folder.remove];
  const onStop: OnStop = (step) => steps.unshift(step);
  let mountFailure: string | undefined;
  const mount = async (path: string, megabytes: number) => {
    try {
      const disk = await Disk.mount(path, megabytes);
      onStop(disk.unmount);
      return disk;
    } catch (error) {
      if (!(error instanceof CannotMountError)) throw error;
      mountFailure = error.message;
      return undefined;
    }
  };

  try {
    const databaseFolder = join(folder.path, "database");
    const disk = await mount(databaseFolder, DATABASE_DISK_MB);
    const database = { ...(await databaseMember(databaseFolder, onStop)), disk };
    const collectors: CollectorMember[] = [];
    for (let i = 0; i < size; i++) {
      const data = join(folder.path, `collector-${i}`);
      const disk = await mount(data, COLLECTOR_DISK_MB);
      collectors.push({ ...(await collectorMember(data, database.client, nodeFlags, onStop)), disk });
    }
    return await task({ collectors, database, mountFailure });
  } finally {
    for (const step of steps) await step();
  }
}

async function databaseMember(folder: string, onStop: OnStop): Promise<Cluster["database"]> {
  const client = await startClickHouse(folder);
  onStop(client.stop);
  return {
    client,
    // The embedded server's own supervisor starts it again, and rewrites no file to do so, which a full disk would fail.
    async killFor(ms) {
      process.kill(client.pid, "SIGKILL");
      await sleep(ms);
      await retry("ClickHouse", () => client.number("SELECT 1"));
    },
    pauseFor: (ms) => pause(client.pid, ms),
  };
}

async function collectorMember(
  data: string,
  database: ClickHouse,
  nodeFlags: string[],
  onStop: OnStop,
): Promise<CollectorMember> {
  const options = { data, database, nodeFlags, port: await freePort() };
  const spoolFolder = join(data, "spool");
  let server: Server = await startCollector(options);
  const assertRunning = () => {
    if (!server.isRunning()) throw new Error(`a collector ended by itself: ${server.log()}`);
  };
  const kill = () => {
    if (server.isRunning()) process.kill(server.pid, "SIGKILL");
    return server.stop();
  };
  onStop(kill);
  return {
    url: `http://127.0.0.1:${options.port}`,
    spoolFolder,
    spoolFiles: () => readdir(spoolFolder, { recursive: true }),
    assertRunning,
    log: () => server.log(),
    async killFor(ms) {
      assertRunning();
      await kill();
      await sleep(ms);
      server = await retry("a collector", () => startCollector(options));
    },
    async pauseFor(ms) {
      assertRunning();
      await pause(server.pid, ms);
    },
  };
}

/** A stopped process cannot notice that the benchmark has ended, so it is killed if that happens meanwhile. */
async function pause(pid: number, ms: number): Promise<void> {
  const kill = () => process.kill(pid, "SIGKILL");
  process.kill(pid, "SIGSTOP");
  process.prependListener("exit", kill);
  await sleep(ms);
  process.off("exit", kill);
  process.kill(pid, "SIGCONT");
}

/** A process may refuse to start while its disk is full. A service manager would keep trying too. */
async function retry<Result>(name: string, start: () => Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + RESTART_TIMEOUT_MS; ; await sleep(RESTART_PAUSE_MS)) {
    try {
      return await start();
    } catch (error) {
      if (Date.now() > deadline) throw new Error(`${name} did not come back: ${(error as Error).message}`);
    }
  }
}
