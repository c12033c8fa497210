import { Command } from "commander";
import type { Coverage } from "../../src/reports/coverage/coverage.ts";
import { Client } from "../client.ts";
import { whereOption } from "../flag-parsers.ts";
import { printDocument, zoneOption } from "../report-output.ts";
import { printJson, warn } from "../terminal.ts";

export const coverageCommand = new Command("coverage")
  .summary("list what happens in production but in no test")
  .description(
    "List the tools, models and failure labels that appear in production runs but in no test run, and the tools that change data without a check of the result afterwards.",
  )
  .option("--from <time>", 'include production runs from this time, such as 2h, yesterday or "2026-03-01 14:30"', "7d")
  .option("--to <time>", "include production runs up to this time", "now")
  .addOption(zoneOption())
  .option("--agent <name>", "include only the runs of this agent")
  .option("--release <name>", "count only the test runs of this release")
  .addOption(whereOption("count only the production runs"))
  .option("--strict", "exit with code 1 if anything is untested or unchecked")
  .option("--json", "print the report as JSON: {untested_tools, untested_models, untested_labels, unchecked_writes, …}")
  .action(async ({ json, strict, ...query }: { zone: string; strict?: boolean; json?: boolean }) => {
    const report = await new Client().get<Coverage>("/api/v1/coverage", query);
    const { coverageDocument } = await import("../../src/reports/coverage/coverage-document.ts");
    if (json) printJson(report);
    else printDocument(coverageDocument(report, query.zone));

    const gaps = [report.untested_tools, report.untested_models, report.untested_labels, report.unchecked_writes];
    if (report.production_runs === 0) {
      warn(
        "This time range has no production runs to compare the tests with. Set an earlier --from to include older runs.",
      );
      process.exitCode = 2;
    } else if (strict && gaps.flat().length > 0) process.exitCode = 1;
  });
