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
  .summary("run an agent several times on each test task")
  .description(
    "Run an agent several times on each test task, and report how reliably it passes. Each attempt is a trial. A trial that crashes, times out or sends no spans is stored as a failed run.",
  )
  .usage("TASKS.jsonl [options] -- COMMAND...")
  .argument(
    "<tasks>",
    'a JSON Lines file with one task on each line, each with an "id"; a trial gets its task on standard input and in RUNLIGHT_TASK',
  )
  .argument("<command...>", "the command that starts the agent, which may be written in any language")
  .option("-k <count>", "the number of trials for each task", wholeNumber(1, 100_000), 5)
  .option(
    "--release <name>",
    "the release to store the trials under (default: the release in OTEL_RESOURCE_ATTRIBUTES, or a name made from the current time)",
  )
  .option(
    "--agent <name>",
    "the agent name to store for trials that crash, time out or send no spans (default: the agent that the other trials report)",
  )
  .option("-c, --concurrency <count>", "the number of trials to run at the same time", wholeNumber(1, 1000), 4)
  .addOption(
    new Option("--timeout <duration>", "stop a trial that runs for longer than this")
      .argParser(duration)
      .default(600_000, "10m"),
  )
  .addOption(
    new Option("--wait <duration>", "how long to wait for late spans after the last trial ends")
      .argParser(duration)
      .default(5000, "5s"),
  )
  .option("--verbose", "copy the agent's output to standard error")
  .option("--json", "print the result as JSON: {release, trials, crashed, timed_out, silent, consistency}")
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
      print(`Ran ${plural(trials, "trial")}: ${crashed} crashed, ${timed_out} timed out, ${silent} sent no spans.`, "");
      if (consistency) await printConsistency(consistency, { release });
      else warn(`This API key is not allowed to read the results. They are stored under the release ${release}.`);
    }
    if (counts.silent > 0) {
      warn(
        "Each trial must send its spans to this collector before it exits, with the resource attributes from OTEL_RESOURCE_ATTRIBUTES.",
      );
    }
    if (stopSignal.signal.aborted) {
      warn(`Interrupted after ${counts.trials} of ${plural(planned, "trial")}.`);
      process.exitCode = 2;
    }
  });
