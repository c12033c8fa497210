import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "dist/runlight.js");
export const FREE_PORTS = { RUNLIGHT_PORT: "0", RUNLIGHT_GRPC_PORT: "0" };

/** Long enough for an install from an empty cache. */
const TIMEOUT_MS = 15 * 60_000;
const folders = [];
const children = new Set();

/** The developer's own settings must not send a check to a real installation. */
function environment(env) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(RUNLIGHT|OTEL|CLICKHOUSE|GRAFANA)_/.test(name));
  return { ...Object.fromEntries(inherited), ...env };
}

/** A folder that another user can enter, and that is removed at the end. */
export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "runlight-check-")));
  chmodSync(folders.at(-1), 0o755);
  return folders.at(-1);
}

/** Returns standard output. A failure's message ends with what the program said. */
export function run(command, args, { env, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const all = { env: environment(env), timeout: TIMEOUT_MS, maxBuffer: 2 ** 26, ...options };
    execFile(command, args, all, (error, stdout, stderr) => {
      if (error) reject(new Error(`${command} ended with ${error.code}: ${(stdout + stderr).slice(-2000)}`));
      else resolve(stdout);
    });
  });
}

/** Starts a command that runs a collector, in a process group of its own as a shell would, and waits for its banner. */
export async function startCollector(command, args, { env, ...options } = {}) {
  const child = spawn(command, args, { env: environment({ ...FREE_PORTS, ...env }), detached: true, ...options });
  children.add(child);
  const closed = once(child, "close").finally(() => children.delete(child));
  let output = "";
  await new Promise((resolve, reject) => {
    const giveUp = (cause) => reject(new Error(`the collector ${cause}: ${output.slice(-2000)}`));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        if (output.includes("Stored in")) resolve();
      });
    }
    closed.then(() => giveUp("did not start"), reject);
    setTimeout(giveUp, TIMEOUT_MS, "hangs").unref();
  });

  async function stop(target, signal) {
    const family = await familyOf(child.pid);
    process.kill(target, signal);
    const [code] = await Promise.race([closed, sleep(45_000, ["too late"], { ref: false })]);
    const alive = (await processTable()).filter(({ pid }) => family.includes(pid));
    assert.deepEqual(alive, [], "processes were left behind");
    return code;
  }

  return {
    url: /Send spans to +(\S+)/.exec(output)[1].replace("localhost", "127.0.0.1"),
    pid: child.pid,
    output: () => output,
    /** These two return the exit code, and throw if any process outlives the stop. */
    terminate: () => stop(child.pid, "SIGTERM"),
    pressCtrlC: () => stop(-child.pid, "SIGINT"),
  };
}

export async function processTable() {
  const lines = (await run("ps", ["-A", "-o", "pid=,ppid=,uid=,stat="])).trim().split("\n");
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => !state.startsWith("Z"))
    .map(([pid, parent, uid]) => ({ pid: Number(pid), parent: Number(parent), uid: Number(uid) }));
}

/** A process and all its descendants. */
export async function familyOf(root) {
  const table = await processTable();
  const family = [root];
  for (const member of family) family.push(...table.filter(({ parent }) => parent === member).map(({ pid }) => pid));
  return family;
}

export async function cleanUp() {
  for (const child of children) process.kill(-child.pid, "SIGKILL");
  await Promise.all([...children].map((child) => once(child, "close")));
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}
