/** Runs the agent's command against a recording, and then kills any process that it left running. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isStop, Journal, type JournalEntry } from "../../sdk/src/replay/journal.ts";
import { RECORDING_FILE, type Recording } from "../../sdk/src/replay/recording.ts";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { replayEnvironment } from "./environment.ts";

export interface CommandOptions {
  command: [string, ...string[]];
  url: string | undefined;
  timeoutMs: number;
  /** Sends the command's standard output to standard error, so that standard output holds only the JSON result. */
  reservesStdout: boolean;
}

export interface CommandOutcome {
  entries: JournalEntry[];
  /** `null` if a signal ended the command. */
  exitCode: number | null;
  interruption?: "timeout" | "signal";
}

const WATCH_MS = 200;
/** The time that a process gets to send its spans after it has stopped the replay. */
const GRACE_MS = 3000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export async function runCommand(recording: Recording, options: CommandOptions): Promise<CommandOutcome> {
  const folder = await mkdtemp(join(tmpdir(), "runlight-replay-"));
  try {
    await writeFile(join(folder, RECORDING_FILE), JSON.stringify(recording));
    const env = replayEnvironment(process.env, { folder, url: options.url, liveModel: recording.liveModel });
    return await supervise(options, env, new Journal(folder));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function supervise(options: CommandOptions, env: NodeJS.ProcessEnv, journal: Journal): Promise<CommandOutcome> {
  const [program, ...args] = options.command;
  const hasProcessGroups = process.platform !== "win32";
  const child = spawn(program, args, {
    env,
    detached: hasProcessGroups,
    stdio: [0, options.reservesStdout ? 2 : 1, 2],
  });
  await once(child, "spawn").catch((error) => {
    throw new UserError(`cannot run ${program}: ${error.code === "ENOENT" ? "no such program" : errorMessage(error)}`);
  });
  const kill = () => {
    try {
      if (hasProcessGroups) process.kill(-(child.pid as number), "SIGKILL");
      else child.kill("SIGKILL");
    } catch {
      // The processes have already exited.
    }
  };

  let interruption: CommandOutcome["interruption"];
  const interrupt = (cause: CommandOutcome["interruption"]) => {
    interruption ??= cause;
    kill();
  };
  const onSignal = () => interrupt("signal");
  for (const name of SIGNALS) process.on(name, onSignal);
  const limit = setTimeout(interrupt, Math.min(options.timeoutMs, 2 ** 31 - 1), "timeout");
  // The process that stops the replay exits by itself, but the command may have started other processes.
  let killTimer: NodeJS.Timeout | undefined;
  const watch = setInterval(() => {
    if (journal.read().some(isStop)) killTimer ??= setTimeout(kill, GRACE_MS);
  }, WATCH_MS);

  const [exitCode] = await once(child, "exit");
  kill();
  for (const timer of [limit, killTimer, watch]) clearTimeout(timer);
  for (const name of SIGNALS) process.off(name, onSignal);
  return { entries: journal.read(), exitCode, interruption };
}
