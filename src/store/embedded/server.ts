import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_PROJECT, nameInProject } from "../../input/project.ts";
import { type Address, Database, DEFAULT_DATABASE } from "../database.ts";
import { type ConfigOptions, loadPasswords, writeConfig } from "./config-files.ts";
import {
  CHECK_INTERVAL_SECONDS,
  FAILED_WRITES_QUERY,
  type FailedWrites,
  RESTART_DELAY_SECONDS,
} from "./failed-writes.ts";
import { EmbeddedError, findLibrary } from "./library.ts";

export interface EmbeddedOptions extends ConfigOptions {
  folder: string;
  /** The built `engine.ts`. */
  engineScript: string;
  /** A free one by default. */
  httpPort?: number;
  /** The native protocol is off by default, because the engine aborts when one of its clients resets a connection. */
  tcpPort?: number;
  onRestart?: (reason: string) => void;
}

export interface EmbeddedServer {
  writer: Address;
  reader: Address;
  /** The user that can read this project's database, and no other. */
  readerOf(project: string): Address;
  stop(): Promise<void>;
}

const KEEP_ALIVE = "SELECT sleepEachRow(0.2) FROM numbers() SETTINGS max_block_size = 1 FORMAT Null";
/** A predecessor's server can hold the folder for a few seconds after its collector has gone. */
const LOCK_TIMEOUT_MS = 10_000;
const START_TIMEOUT_MS = 300_000;

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts a ClickHouse on loopback in a process of its own, and starts it again if it dies or fails to write. */
export async function startEmbedded(options: EmbeddedOptions): Promise<EmbeddedServer> {
  const library = findLibrary();
  const folder = resolve(options.folder);
  const passwords = await loadPasswords(folder, options.projects);
  const httpPort = options.httpPort ?? (await freePort());
  const url = `http://127.0.0.1:${httpPort}`;
  const { tcpPort } = options;
  const command = [
    options.engineScript,
    library,
    "clickhouse",
    `--config-file=${await writeConfig(folder, passwords, options)}`,
    `--path=${join(folder, "db")}`,
    "--listen_host=127.0.0.1",
    `--http_port=${httpPort}`,
    ...(tcpPort ? [`--tcp_port=${tcpPort}`] : []),
    "--multiquery",
    `--query=SYSTEM START LISTEN HTTP; ${tcpPort ? "SYSTEM START LISTEN TCP;" : ""} ${KEEP_ALIVE}`,
  ];
  const writer = { url, username: "writer", password: passwords.writer, database: DEFAULT_DATABASE };

  let engine = new EngineProcess(command);
  for (
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    !(await engine.ready(writer));
    engine = new EngineProcess(command)
  ) {
    await engine.stop();
    if (!engine.lockedOut) throw new EmbeddedError(`the embedded ClickHouse did not start: ${engine.failureReason}`);
    if (Date.now() > deadline) {
      throw new EmbeddedError(
        `${folder} is in use by another ClickHouse: stop it, or choose another folder with --data`,
      );
    }
    await sleep(250);
  }

  const stopping = new AbortController();
  const supervising = (async () => {
    for (await engine.exited; !stopping.signal.aborted; await engine.exited) {
      options.onRestart?.(engine.failureReason);
      await sleep(RESTART_DELAY_SECONDS * 1000, undefined, { signal: stopping.signal }).catch(() => {});
      if (!stopping.signal.aborted) engine = new EngineProcess(command);
    }
  })();
  const system = new Database({ ...writer, database: "system" });
  const checking = setInterval(async () => {
    const checked = engine;
    const [count] = await system.rows<FailedWrites>(FAILED_WRITES_QUERY).catch(() => []);
    if (count?.failedWrites) await checked.stop("it could not write a file, as happens when the disk is full");
  }, CHECK_INTERVAL_SECONDS * 1000).unref();

  const readerOf = (project: string): Address => {
    const username = nameInProject("reader", project);
    return {
      url,
      username,
      password: passwords[username] as string,
      database: nameInProject(DEFAULT_DATABASE, project),
    };
  };
  return {
    writer,
    reader: readerOf(DEFAULT_PROJECT),
    readerOf,
    async stop() {
      stopping.abort();
      clearInterval(checking);
      await Promise.all([engine.stop(), system.close()]);
      await supervising;
    },
  };
}

/** The server's child process, from its start to its exit. */
class EngineProcess {
  readonly exited: Promise<void>;
  readonly #child: ChildProcess;
  #stderr = "";
  #alive = true;
  #stopReason: string | undefined;

  constructor(command: string[]) {
    // Its own process group keeps a terminal's Ctrl-C away from it while the collector drains.
    this.#child = spawn(process.execPath, command, {
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
      env: { ...process.env, NODE_OPTIONS: "" },
    });
    this.#child.stdin?.on("error", () => {});
    this.#child.stderr?.on("data", (chunk) => {
      this.#stderr = (this.#stderr + chunk).slice(-4000);
    });
    this.exited = new Promise<unknown>((done) => this.#child.on("close", done).on("error", done)).then(() => {
      this.#alive = false;
    });
  }

  get lockedOut(): boolean {
    return this.#stderr.includes("Cannot lock file");
  }

  get failureReason(): string {
    return (
      this.#stopReason ||
      this.#stderr.trim().split("\n")[0] ||
      `it ended with ${this.#child.signalCode ?? this.#child.exitCode}`
    );
  }

  /** Asks with our password, so that another server on the same port is not taken for ours. */
  async ready({ url, username, password }: Address): Promise<boolean> {
    const headers = { "x-clickhouse-user": username, "x-clickhouse-key": password, connection: "close" };
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(25)) {
      if (!this.#alive || this.lockedOut) return false;
      const reply = await fetch(`${url}/?query=SELECT+1`, { headers, signal: AbortSignal.timeout(2000) }).catch(
        () => null,
      );
      await reply?.arrayBuffer();
      if (reply?.ok) return true;
    }
    return false;
  }

  async stop(reason?: string): Promise<void> {
    this.#stopReason = reason;
    this.#child.kill("SIGKILL");
    await this.exited;
  }
}
