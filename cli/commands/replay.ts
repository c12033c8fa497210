import { createReadStream, existsSync } from "node:fs";
import { Readable } from "node:stream";
import { Command, Option } from "commander";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import type { TelemetryRecord } from "../../src/otlp/record.ts";
import { Client } from "../client.ts";
import { duration } from "../flag-parsers.ts";
import type { Verdict } from "../replay/result.ts";
import { plural, print, printable, printJson, warn } from "../terminal.ts";
import { fetchRun, linesOf } from "./export.ts";

interface Flags {
  liveModel?: boolean;
  allowLiveTools?: boolean;
  timeout: number;
  json?: boolean;
}

const EXIT_CODES = { same: 0, diverged: 1, refused: 2 };
const HOW = { changed: "differs", unrecorded: "is not in the recording", missing: "did not happen" };
const FILE_NAME = /[/\\]|\.(?:jsonl?|ndjson|gz|pb)$/;

export const replayCommand = new Command("replay")
  .description(
    "run an agent again on a run's recorded replies and tool results, and report the first step that differs",
  )
  .usage("RUN|FILE [options] -- COMMAND...")
  .argument("<run>", "a run's id, or a file from export, which needs no collector")
  .argument("<command...>", "a Node.js agent that uses @runlight/sdk")
  .option("--live-model", "call the real model; tools stay recorded")
  .option("--allow-live-tools", "let tools that are not wrapped really run")
  .addOption(new Option("--timeout <duration>", "for the command").argParser(duration).default(600_000, "10m"))
  .option("--json", "print {result, divergence, reason, steps, matched, exit_code, notes}")
  .action(async (subject: string, command: [string, ...string[]], flags: Flags) => {
    const verdict = await replay(subject, command, flags).catch((error): Verdict => {
      if (!(error instanceof UserError)) throw error;
      return { result: "refused", reason: errorMessage(error), steps: 0, matched: 0, exit_code: null, notes: [] };
    });
    process.exitCode = EXIT_CODES[verdict.result];
    if (verdict.result === "refused") warn(`runlight: ${verdict.reason}`);
    if (flags.json) printJson(verdict);
    else if (verdict.result !== "refused") print(...[...report(verdict, flags), ...verdict.notes].map(printable));
  });

async function replay(subject: string, command: [string, ...string[]], flags: Flags): Promise<Verdict> {
  const [{ recordingOf }, { perform }, { verdictOf }] = await Promise.all([
    import("../replay/recording.ts"),
    import("../replay/run-command.ts"),
    import("../replay/result.ts"),
  ]);
  const { records, url } = await load(subject);
  const { liveModel = false, allowLiveTools = false, timeout, json = false } = flags;
  const { recording, notes } = recordingOf(records, { liveModel, allowLiveTools });
  const performance = await perform(recording, { command, url, timeoutMs: timeout, keepsStdout: json });
  return verdictOf(recording, performance, notes);
}

async function load(subject: string): Promise<{ records: TelemetryRecord[]; url: string | undefined }> {
  const { recordsIn } = await import("../replay/file.ts");
  if (existsSync(subject)) {
    return { records: await recordsIn(subject, createReadStream(subject)), url: process.env.RUNLIGHT_URL };
  }
  if (FILE_NAME.test(subject)) throw new UserError(`${subject}: no such file`);
  const client = new Client();
  const lines = Buffer.from(linesOf(await fetchRun(client, subject)));
  return { records: await recordsIn(subject, Readable.from([lines])), url: client.url };
}

function report(verdict: Verdict, { liveModel }: Flags): string[] {
  if (verdict.result !== "diverged") {
    const ending = verdict.exit_code === 0 ? "" : ` The command ${endingOf(verdict.exit_code)}.`;
    return [
      `The same as the recording: ${plural(verdict.steps, "step")}${liveModel ? ", with a live model" : ""}.${ending}`,
    ];
  }
  const { step, kind, title, path, expected, actual } = verdict.divergence;
  return [
    `Diverged at step ${step}: ${title} ${HOW[kind]}${path ? ` in ${path}` : ""}.`,
    `  expected  ${expected}`,
    `  actual    ${actual}`,
    `${verdict.matched} of ${plural(verdict.steps, "recorded step")} matched.`,
  ];
}

const endingOf = (code: number | null): string => (code === null ? "was killed" : `exited with code ${code}`);
