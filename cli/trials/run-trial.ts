import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { formatDuration } from "../../src/reports/document/numbers.ts";

export interface TrialOptions {
  command: [string, ...string[]];
  env: NodeJS.ProcessEnv;
  input: string;
  timeoutMs: number;
  /** Whether to copy the command's output to standard error. */
  verbose: boolean;
  signal: AbortSignal;
}

export interface Failure {
  kind: "crashed" | "timed_out";
  problem: string;
}

/** The time between SIGTERM and SIGKILL, in which the agent can send its last spans. */
const GRACE_MS = 3000;
const STDERR_TAIL_LENGTH = 600;

/**
 * Runs the command once, and then kills any process that it left running. Throws only if the command cannot be started.
 */
export async function runTrial({
  command,
  env,
  input,
  timeoutMs,
  verbose,
  signal,
}: TrialOptions): Promise<Failure | undefined> {
  const [program, ...args] = command;
  const hasProcessGroups = process.platform !== "win32";
  const child = spawn(program, args, {
    env,
    detached: hasProcessGroups,
    stdio: ["pipe", verbose ? 2 : "ignore", "pipe"],
  });
  await once(child, "spawn").catch((error) => {
    throw new UserError(`cannot run ${program}: ${error.code === "ENOENT" ? "no such program" : errorMessage(error)}`);
  });
  const closed = once(child, "close");
  let stderrTail = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderrTail = (stderrTail + text).slice(-STDERR_TAIL_LENGTH);
    if (verbose) process.stderr.write(text);
  });
  child.stdin?.on("error", () => {}).end(`${input}\n`);

  const send = (name: NodeJS.Signals) => {
    try {
      if (hasProcessGroups) process.kill(-(child.pid as number), name);
      else child.kill(name);
    } catch {
      // The processes have already exited.
    }
  };
  let killTimer: NodeJS.Timeout | undefined;
  const stop = () => {
    send("SIGTERM");
    killTimer ??= setTimeout(send, GRACE_MS, "SIGKILL");
  };
  const limit = setTimeout(stop, Math.min(timeoutMs, 2 ** 31 - 1));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  const [code, killedBy] = await once(child, "exit");
  const wasStopped = killTimer !== undefined;
  clearTimeout(limit);
  signal.removeEventListener("abort", stop);
  // A wrapper such as a shell may exit before the agent that it started has sent its spans.
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
  clearTimeout(killTimer);
  send("SIGKILL");

  const output = stderrTail.trim() ? `: ${stderrTail.trim().toWellFormed()}` : "";
  if (wasStopped)
    return { kind: "timed_out", problem: `the trial was stopped after ${formatDuration(timeoutMs)}${output}` };
  if (code === 0) return undefined;
  return {
    kind: "crashed",
    problem: `the trial ${killedBy ? `was killed by ${killedBy}` : `exited with code ${code}`}${output}`,
  };
}
