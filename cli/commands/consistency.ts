import { Command } from "commander";
import type { Consistency } from "../../src/reports/trials/consistency.ts";
import type { TrialScope } from "../../src/reports/trials/trials.ts";
import { Client } from "../client.ts";
import { printDocument } from "../report-output.ts";
import { plural, printJson, warn } from "../terminal.ts";

export const consistencyCommand = new Command("consistency")
  .summary("report how reliably an agent passes repeated trials")
  .description(
    "Report how reliably an agent passes the same tasks in repeated trials: pass@k (at least one of k trials passes), pass^k (all k trials pass), the flaky tasks and the cost per success.",
  )
  .option("--agent <name>", "include only the trials of this agent")
  .option("--release <name>", "include only the trials of this release")
  .option("--model <name>", "include only the trials that called this model")
  .option("--json", "print the report as JSON: {tasks, pass_at_k, pass_hat_k, always_passed, …}")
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
  else if (unchecked > 0)
    warn(
      `Found ${plural(unchecked, "trial")}, but none has a check that says whether it passed. Call verify() in the agent.`,
    );
  else warn('No trials match. Create some with "runlight trials", or import transcripts that have a task_id.');
}
