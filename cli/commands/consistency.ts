import { Command } from "commander";
import type { Consistency } from "../../src/reports/trials/consistency.ts";
import type { TrialScope } from "../../src/reports/trials/trials.ts";
import { Client } from "../client.ts";
import { printDocument } from "../report-output.ts";
import { plural, printJson, warn } from "../terminal.ts";

export const consistencyCommand = new Command("consistency")
  .description("pass@k, pass^k, flaky tasks and the cost of a success, from repeated trials")
  .option("--agent <name>")
  .option("--release <name>")
  .option("--model <name>", "trials that called it")
  .option("--json", "print {tasks, pass_at_k, pass_hat_k, always_passed, …}")
  .action(async ({ json, ...scope }: TrialScope & { json?: boolean }) => {
    const report = await new Client().get<Consistency>("/api/v1/consistency", scope);
    if (json) printJson(report);
    else await printConsistency(report, scope);
    if (report.tasks === 0) process.exitCode = 2;
  });

export async function printConsistency(report: Consistency, scope: TrialScope): Promise<void> {
  const { consistencyDocument } = await import("../../src/reports/trials/consistency-document.ts");
  const unchecked = report.unchecked.trials;
  if (report.tasks > 0) printDocument(consistencyDocument(report, scope));
  else if (unchecked > 0) warn(`No check says whether any of the ${plural(unchecked, "trial")} passed: call verify().`);
  else warn("No matching run names a task. Make some with runlight trials, or import transcripts with a task_id.");
}
