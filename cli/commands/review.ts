import { Command, Option } from "commander";
import type { ReviewResult } from "../../collector/api/schemas/reviews.ts";
import { UserError } from "../../src/input/errors.ts";
import { Client } from "../client.ts";
import { print, printable, printJson, warn } from "../terminal.ts";
import { resultLabel } from "./runs.ts";

interface Flags {
  right?: boolean;
  wrong?: boolean;
  undo?: boolean;
  step?: string;
  comment?: string;
  json?: boolean;
}

export const reviewCommand = new Command("review")
  .summary("mark a finding right or wrong")
  .description(
    "Mark a finding right or wrong, in place of any earlier review. A finding that is marked wrong no longer makes its run suspect. This needs a write key.",
  )
  .argument("<run>", "the run's id, or its first characters")
  .argument("<label>", "the finding's label, such as loop")
  .addOption(new Option("--right", "the finding is right").conflicts(["wrong", "undo"]))
  .addOption(new Option("--wrong", "the finding is wrong").conflicts("undo"))
  .addOption(new Option("--undo", "remove the review").conflicts("comment"))
  .option("--step <id>", "the finding's step (default: every step of the run that has the label)")
  .option("--comment <text>", "why the finding is right or wrong")
  .option("--json", "print the run and its reviews as JSON: {run, reviews}")
  .action(async (run_id: string, label: string, { right = false, wrong, undo, step, comment, json }: Flags) => {
    if (!right && !wrong && !undo) throw new UserError("give one of --right, --wrong and --undo");
    const [client, finding] = [new Client(), { run_id, label, step_id: step }];
    const result = undo
      ? await client.delete<ReviewResult>("/api/v1/reviews", finding)
      : await client.post<ReviewResult>("/api/v1/reviews", { ...finding, correct: right, comment });
    for (const warning of result.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(result);
    const { run } = result;
    const done = undo ? `Removed the review of ${label}` : `Marked ${label} ${right ? "right" : "wrong"}`;
    const cause = run.first_cause && `, and its first cause is ${run.first_cause}`;
    print(printable(`${done}. The result of run ${run.run_id} is "${resultLabel(run)}"${cause}.`));
  });
