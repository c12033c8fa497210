import { Command, Option } from "commander";
import type { Consistency } from "../../src/reports/trials/consistency.ts";
import { Client, ResponseError } from "../client.ts";
import { duration, wholeNumber } from "../flag-parsers.ts";
import { Progress, plural, print, printJson, warn } from "../terminal.ts";
import { printConsistency } from "./consistency.ts";

interface Flags {
  k: number;
  release?: string;
  agent?: string;
  concurrency: number;
  timeout: number;
  wait: number;
  verbose?: boolean;
  json?: boolean;
}

const MAX_PROBLEMS_SHOWN = 10;

export const trialsCommand = new Command("trials")
  .description("run a command several times for each task; a crash, a timeout or silence counts as a failed run")
  .usage("TASKS.jsonl [options] -- COMMAND...")
  .argument("<tasks>", 'JSON Lines, each with an "id". A trial gets its line on standard input and in RUNLIGHT_TASK')
  .argument("<command...>", "the agent, in any language")
  .option("-k <count>", "trials of each task", wholeNumber(1, 100_000), 5)
  .option("--release <name>", "default: the one in OTEL_RESOURCE_ATTRIBUTES, or else a name from the clock")
  .option("--agent <name>", "for the failed runs that are stored; default: the agent that the trials report")
  .option("-c, --concurrency <count>", "trials at a time", wholeNumber(1, 1000), 4)
  .addOption(new Option("--timeout <duration>", "for each trial").argParser(duration).default(600_000, "10m"))
  .addOption(new Option("--wait <duration>", "for late spans, at the end").argParser(duration).default(5000, "5s"))
  .option("--verbose", "pass the command's output on to standard error")
  .option("--json", "print {release, trials, crashed, timed_out, silent, consistency}")
  .action(async (file: string, command: [string, ...string[]], flags: Flags) => {
    const [{ readTasks }, { runBatch }, { inheritedRelease }] = await Promise.all([
      import("../trials/task-file.ts"),
      import("../trials/batch.ts"),
      import("../trials/environment.ts"),
    ]);
    const tasks = await readTasks(file);
    const release =
      flags.release?.trim() ?? inheritedRelease(process.env) ?? `trials-${new Date().toISOString().slice(0, 19)}Z`;
    const client = new Client();
    const progress = new Progress();
    const stopSignal = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopSignal.abort());

    const planned = tasks.length * flags.k;
    const counts = await runBatch(client, {
      ...flags,
      tasks,
      command,
      release,
      timeoutMs: flags.timeout,
      waitMs: flags.wait,
      verbose: flags.verbose ?? false,
      signal: stopSignal.signal,
      onResult({ task_id, trial, problem }, { trials, crashed, timed_out }) {
        if (problem && crashed + timed_out <= MAX_PROBLEMS_SHOWN) warn(`${task_id}, trial ${trial}: ${problem}`);
        progress.show(`${trials} of ${plural(planned, "trial")} done, ${crashed} crashed, ${timed_out} timed out`);
      },
    }).finally(() => progress.end());

    // An ingest key may run trials, but not read their results.
    const consistency = await client
      .get<Consistency>("/api/v1/consistency", { release })
      .catch((error) => (error instanceof ResponseError && error.status === 403 ? null : Promise.reject(error)));
    if (flags.json) printJson({ release, ...counts, consistency });
    else {
      const { trials, crashed, timed_out, silent } = counts;
      print(
        `Ran ${plural(trials, "trial")}: ${crashed} crashed, ${timed_out} timed out, ${silent} reported nothing.`,
        "",
      );
      if (consistency) await printConsistency(consistency, { release });
      else warn(`This key may not read the results. They are stored under the release ${release}.`);
    }
    if (counts.silent > 0) {
      warn("To report, a trial must send its spans here before it exits, with OTEL_RESOURCE_ATTRIBUTES on them.");
    }
    if (stopSignal.signal.aborted) {
      warn(`Interrupted after ${counts.trials} of ${plural(planned, "trial")}.`);
      process.exitCode = 2;
    }
  });
