import { Command, Option } from "commander";
import { createLog } from "../../collector/runtime/log.ts";
import { UserError } from "../../src/input/errors.ts";
import { duration } from "../flag-parsers.ts";
import { addServeFlags, type ServeFlags, writersOf } from "../serve-flags.ts";
import { plural, print, printJson, warn } from "../terminal.ts";

/** These are `serve`'s own, so a drain that is given a collector's variables does what that collector would have. */
const SHARED = ["data", "clickhouse", "cluster", "config", "quietPeriod", "logLevel"] as const;

type DrainFlags = Pick<ServeFlags, (typeof SHARED)[number]> & { patience: number; json?: boolean };

export const drainCommand = new Command("drain").description(
  "send the spool that a stopped collector left to ClickHouse, and exit",
);
for (const option of addServeFlags(new Command()).options) {
  if (SHARED.some((name) => name === option.attributeName())) drainCommand.addOption(option);
}

drainCommand
  .addOption(
    new Option("--patience <duration>", "for which to retry without progress")
      .argParser(duration)
      .default(60_000, "1m"),
  )
  .option("--json", "print {drained_bytes, set_aside}")
  .addHelpText(
    "after",
    `
Give it the collector's --config, whose prices and policy label the runs. It never changes retention.
Exit codes: 0 the spool is empty, 1 it still holds files that ClickHouse refused, 2 it could not be drained.`,
  )
  .action(async (flags: DrainFlags) => {
    const [first, ...others] = writersOf(flags);
    if (!first) {
      throw new UserError("add --clickhouse URL; with the embedded ClickHouse, runlight serve drains the spool itself");
    }
    const [{ drain }, { loadConfig }] = await Promise.all([import("../drain.ts"), import("../../collector/config.ts")]);
    const { drainedBytes, setAside } = await drain(
      {
        data: flags.data,
        writers: [first, ...others],
        cluster: flags.cluster ?? null,
        quietMs: flags.quietPeriod,
        timeoutMs: flags.patience,
      },
      await loadConfig(flags.config),
      createLog(flags.logLevel),
    );

    if (flags.json) printJson({ drained_bytes: drainedBytes, set_aside: setAside });
    else print(`Drained ${plural(drainedBytes, "byte")}.${setAside.length === 0 ? " The spool is empty." : ""}`);
    for (const path of setAside) warn(`Set aside, and not wholly stored: ${path}`);
    if (setAside.length > 0) process.exitCode = 1;
  });
