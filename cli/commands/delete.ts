import { Command, Option } from "commander";
import { UserError } from "../../src/input/errors.ts";
import { Client } from "../client.ts";
import { plural, print, printJson } from "../terminal.ts";

export const deleteCommand = new Command("delete")
  .description("erase a run, or all of a user's, with their spans and logs")
  .addOption(new Option("--user <id>", "as in the column user_id").conflicts("run"))
  .option("--run <id>", "a whole run id")
  .option("--dry-run", "count, and erase nothing")
  .option("--json", "print the counts")
  .action(async ({ user, run, dryRun, json }: { user?: string; run?: string; dryRun?: boolean; json?: boolean }) => {
    if (!user && !run) throw new UserError("say what to erase, with --user ID or --run ID");
    const erased = await new Client().post<{ runs: number; traces: number }>("/api/v1/delete", {
      user,
      run,
      dry_run: dryRun,
    });
    if (erased.traces === 0) process.exitCode = 1;
    if (json) printJson(erased);
    else if (erased.traces === 0) print(`No run has that ${user ? "user" : "id"}.`);
    else
      print(
        `${dryRun ? "Would erase" : "Erased"} ${plural(erased.runs, "run")} from ${plural(erased.traces, "trace")}.`,
      );
  });
