/** The processes under test, observed through Linux's `/proc`. */
import { spawn } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TICKS_PER_SECOND = 100;
const STOP_TIMEOUT_MS = 60_000;

export interface Server {
  pid: number;
  isRunning(): boolean;
  /** The end of what it wrote to standard error. */
  log(): string;
  stop(): Promise<void>;
}

/** The caller's environment without whatever would redirect or reconfigure a system. */
export function cleanEnvironment(variables: Record<string, string> = {}): NodeJS.ProcessEnv {
  const foreign = /^(RUNLIGHT_|OTEL_|PHOENIX_|TRACELOOP_|OPENINFERENCE_|OPENAI_|NODE_OPTIONS$)/;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name))), ...variables };
}

/** Resolves once `readyUrl` gives any answer. The process does not outlive the benchmark. */
export async function startServer(
  [program, ...words]: [string, ...string[]],
  readyUrl: string,
  variables?: Record<string, string>,
): Promise<Server> {
  const child = spawn(program, words, { env: cleanEnvironment(variables), stdio: ["ignore", "ignore", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.prependListener("exit", kill);
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr = (stderr + chunk).slice(-2000)));
  child.on("error", (error) => (stderr = error.message));
  const exited = new Promise((resolve) => child.on("close", resolve));
  void exited.then(() => process.off("exit", kill));
  const isRunning = () => child.exitCode === null && child.signalCode === null;

  await until(`${program} to start`, async () => {
    if (!isRunning()) throw new Error(`${program} did not start: ${stderr}`);
    return fetch(readyUrl, { headers: { connection: "close" } }).then(Boolean, () => false);
  });
  return {
    pid: child.pid as number,
    isRunning,
    log: () => stderr,
    // An orderly end lets `--cpu-prof` write its files.
    async stop() {
      child.kill("SIGTERM");
      const killTimer = setTimeout(kill, STOP_TIMEOUT_MS);
      await exited;
      clearTimeout(killTimer);
    },
  };
}

export async function until(what: string, holds: () => Promise<boolean>, everyMs = 100): Promise<void> {
  for (const deadline = Date.now() + 600_000; !(await holds()); await sleep(everyMs)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

export function scratchFolder(): { path: string; remove(): void } {
  const path = mkdtempSync(join(tmpdir(), "runlight-bench-"));
  const remove = () => {
    process.off("exit", remove);
    rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", remove);
  return { path, remove };
}

function read(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields after the program's name, which may itself hold spaces. */
const statOf = (pid: number): number[] =>
  read(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ")
    .map(Number);

const childrenOf = (parent: number): number[] =>
  readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && statOf(pid)[1] === parent);

export function ownChild(withArgument: string): number {
  const pid = childrenOf(process.pid).find((child) => read(child, "cmdline").includes(withArgument));
  if (!pid) throw new Error(`no process of the benchmark has the argument ${withArgument}`);
  return pid;
}

/** User and system time of a process, its threads and its descendants, living or ended. */
export function cpuSeconds(pid: number): number {
  const ticks = statOf(pid).slice(11, 15);
  if (ticks.length === 0) return 0;
  const own = ticks.reduce((sum, each) => sum + each) / TICKS_PER_SECOND;
  return childrenOf(pid).reduce((sum, child) => sum + cpuSeconds(child), own);
}

const ownMegabytes = (pid: number): number => (Number(/VmRSS:\s*(\d+)/.exec(read(pid, "status"))?.[1]) * 1024) / 1e6;

/** The resident memory of a process and its descendants. */
export const residentMegabytes = (pid: number): number =>
  childrenOf(pid).reduce((sum, child) => sum + residentMegabytes(child), ownMegabytes(pid));

/** Samples resident memory, in MB, until the returned function is called. */
export function watchMemory(pid: number): () => number[] {
  const sample = () => ownMegabytes(pid);
  const samples = [sample()];
  const timer = setInterval(() => samples.push(sample()), 50).unref();
  return () => {
    clearInterval(timer);
    return samples;
  };
}
