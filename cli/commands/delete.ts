import { Command, Option } from "commander";
import { UserError } from "../../src/input/errors.ts";
import { Client } from "../client.ts";
import { plural, print, printJson } from "../terminal.ts";

interface Options {
  user?: string;
  run?: string;
  dryRun?: boolean;
  force?: boolean;
  json?: boolean;
}

export const deleteCommand = new Command("delete")
  .summary("erase one run, or all runs of a user")
  .description("Permanently erase one run, or all runs of a user, together with their spans and logs.")
  .addOption(new Option("--user <id>", "erase all runs whose user_id is this value").conflicts("run"))
  .option("--run <id>", "erase the run with this id, which must be given in full")
  .option("--dry-run", "count what would be erased, without erasing it")
  .option("--force", "erase the run even if it took over its id from a run that was erased")
  .option("--json", "print the counts as JSON")
  .action(async ({ user, run, dryRun, force, json }: Options) => {
    if (!user && !run) throw new UserError("say what to erase, with --user ID or --run ID");
    const erased = await new Client().post<{ runs: number; traces: number }>("/api/v1/delete", {
      user,
      run,
      dry_run: dryRun,
      force,
    });
    if (erased.traces === 0) process.exitCode = 1;
    if (json) printJson(erased);
    else if (erased.traces === 0) print(`No run has that ${user ? "user" : "id"}.`);
    else
      print(
        `${dryRun ? "Would erase" : "Erased"} ${plural(erased.runs, "run")} from ${plural(erased.traces, "trace")}.`,
      );
  });
