import { createReadStream, existsSync } from "node:fs";
import { Readable } from "node:stream";
import { Command, Option } from "commander";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import type { TelemetryRecord } from "../../src/otlp/record.ts";
import { Client } from "../client.ts";
import { duration } from "../flag-parsers.ts";
import type { ReplayResult } from "../replay/result.ts";
import { plural, print, printable, printJson, warn } from "../terminal.ts";
import { fetchRun, linesOf } from "./export.ts";

interface Flags {
  liveModel?: boolean;
  allowLiveTools?: boolean;
  timeout: number;
  json?: boolean;
}

const EXIT_CODES = { same: 0, diverged: 1, refused: 2 };
const DIVERGENCE_TEXT = { changed: "differs", unrecorded: "is not in the recording", missing: "did not happen" };
const FILE_NAME = /[/\\]|\.(?:jsonl?|ndjson|gz|pb)$/;

export const replayCommand = new Command("replay")
  .summary("run an agent again against a recorded run")
  .description(
    "Run an agent again, giving it the model responses and tool results of a recorded run, and report the first step that differs. The exit code is 0 if all steps match, 1 if a step differs, and 2 if the run cannot be replayed.",
  )
  .usage("RUN|FILE [options] -- COMMAND...")
  .argument("<run>", 'the run\'s id, or a file from "runlight export"; a file can be replayed without a collector')
  .argument(
    "<command...>",
    "the command that starts the agent, which must be a Node.js program that uses @runlight/sdk",
  )
  .option("--live-model", "call the real model; tool results still come from the recording")
  .option("--allow-live-tools", "allow tools that are not wrapped with the SDK's tool() to run for real")
  .addOption(
    new Option("--timeout <duration>", "stop the command if it runs for longer than this")
      .argParser(duration)
      .default(600_000, "10m"),
  )
  .option("--json", "print the result as JSON: {result, divergence, reason, steps, matched, exit_code, notes}")
  .action(async (runOrFile: string, command: [string, ...string[]], flags: Flags) => {
    const replayResult = await replay(runOrFile, command, flags).catch((error): ReplayResult => {
      if (!(error instanceof UserError)) throw error;
      return { result: "refused", reason: errorMessage(error), steps: 0, matched: 0, exit_code: null, notes: [] };
    });
    process.exitCode = EXIT_CODES[replayResult.result];
    if (replayResult.result === "refused") warn(`runlight: ${replayResult.reason}`);
    if (flags.json) printJson(replayResult);
    else if (replayResult.result !== "refused")
      print(...[...report(replayResult, flags), ...replayResult.notes].map(printable));
  });

async function replay(runOrFile: string, command: [string, ...string[]], flags: Flags): Promise<ReplayResult> {
  const [{ recordingOf }, { runCommand }, { replayResultOf }] = await Promise.all([
    import("../replay/recording.ts"),
    import("../replay/run-command.ts"),
    import("../replay/result.ts"),
  ]);
  const { records, url } = await load(runOrFile);
  const { liveModel = false, allowLiveTools = false, timeout, json = false } = flags;
  const { recording, notes } = recordingOf(records, { liveModel, allowLiveTools });
  const outcome = await runCommand(recording, { command, url, timeoutMs: timeout, reservesStdout: json });
  return replayResultOf(recording, outcome, notes);
}

async function load(runOrFile: string): Promise<{ records: TelemetryRecord[]; url: string | undefined }> {
  const { recordsIn } = await import("../replay/run-file.ts");
  if (existsSync(runOrFile)) {
    return { records: await recordsIn(runOrFile, createReadStream(runOrFile)), url: process.env.RUNLIGHT_URL };
  }
  if (FILE_NAME.test(runOrFile)) throw new UserError(`${runOrFile}: no such file`);
  const client = new Client();
  const lines = Buffer.from(linesOf(await fetchRun(client, runOrFile)));
  return { records: await recordsIn(runOrFile, Readable.from([lines])), url: client.url };
}

function report(replayResult: ReplayResult, { liveModel }: Flags): string[] {
  if (replayResult.result !== "diverged") {
    const ending = replayResult.exit_code === 0 ? "" : ` The command ${describeExit(replayResult.exit_code)}.`;
    return [
      `The replay matched the recording: ${plural(replayResult.steps, "step")}${liveModel ? ", with a live model" : ""}.${ending}`,
    ];
  }
  const { step, kind, title, path, expected, actual } = replayResult.divergence;
  return [
    `The replay diverged at step ${step}: ${title} ${DIVERGENCE_TEXT[kind]}${path ? ` in ${path}` : ""}.`,
    `  expected  ${expected}`,
    `  actual    ${actual}`,
    `${replayResult.matched} of ${plural(replayResult.steps, "recorded step")} matched.`,
  ];
}

const describeExit = (code: number | null): string => (code === null ? "was killed" : `exited with code ${code}`);
