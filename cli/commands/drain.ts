import { Command, Option } from "commander";
import { createLog } from "../../collector/runtime/log.ts";
import { UserError } from "../../src/input/errors.ts";
import { duration } from "../flag-parsers.ts";
import { chosenProject, projectOption } from "../project-flag.ts";
import { addServeFlags, type ServeFlags, writersOf } from "../serve-flags.ts";
import { plural, print, printJson, warn } from "../terminal.ts";

/**
 * These flags are shared with `serve`, so `drain` behaves like the collector whose environment variables it is given.
 */
const SHARED = ["data", "clickhouse", "cluster", "config", "quietPeriod", "logLevel"] as const;

type DrainFlags = Pick<ServeFlags, (typeof SHARED)[number]> & { patience: number; json?: boolean };

export const drainCommand = new Command("drain")
  .summary("send a stopped collector's queued spans to ClickHouse")
  .description(
    "Send the spans that a stopped collector left in its spool (its on-disk queue) to ClickHouse, and exit.",
  );
for (const option of addServeFlags(new Command()).options) {
  if (SHARED.some((name) => name === option.attributeName())) drainCommand.addOption(option);
}

drainCommand
  .addOption(
    new Option("--patience <duration>", "give up after retrying for this long without progress")
      .argParser(duration)
      .default(60_000, "1m"),
  )
  .addOption(projectOption("drain only this project's spool (default: every spool in the data folder)"))
  .option("--json", "print the result as JSON: {drained_bytes, set_aside, projects}")
  .addHelpText(
    "after",
    `
Pass the same --config as the collector used, because its prices and policy are applied to the runs.
This command never changes the database's retention settings.

Exit codes:
  0  the spool is empty
  1  the spool still holds files that ClickHouse rejected
  2  the spool could not be drained`,
  )
  .action(async (flags: DrainFlags) => {
    const [first, ...others] = writersOf(flags);
    if (!first) {
      throw new UserError(
        'drain needs --clickhouse URL. If you use the embedded ClickHouse, start "runlight serve", which drains the spool itself',
      );
    }
    const [{ drain }, { loadConfig }] = await Promise.all([import("../drain.ts"), import("../../collector/config.ts")]);
    const drained = await drain(
      {
        data: flags.data,
        project: chosenProject(),
        writers: [first, ...others],
        cluster: flags.cluster ?? null,
        quietMs: flags.quietPeriod,
        timeoutMs: flags.patience,
      },
      await loadConfig(flags.config),
      createLog(flags.logLevel),
    );

    const drainedBytes = drained.reduce((sum, each) => sum + each.drainedBytes, 0);
    const setAside = drained.flatMap((each) => each.setAside);
    const projects = drained.map(({ project, drainedBytes }) => ({ project, drained_bytes: drainedBytes }));
    const only = chosenProject();
    const emptied = only
      ? ` The spool of the project ${only} is empty.`
      : projects.length > 1
        ? ` The spools of all ${projects.length} projects are empty.`
        : " The spool is empty.";
    if (flags.json) printJson({ drained_bytes: drainedBytes, set_aside: setAside, projects });
    else print(`Drained ${plural(drainedBytes, "byte")}.${setAside.length === 0 ? emptied : ""}`);
    for (const path of setAside) warn(`This file was set aside, because not all of it could be stored: ${path}`);
    if (setAside.length > 0) process.exitCode = 1;
  });
