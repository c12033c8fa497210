import { Command } from "commander";
import type { Coverage } from "../../src/reports/coverage/coverage.ts";
import { Client } from "../client.ts";
import { printDocument, zoneOption } from "../report-output.ts";
import { printJson, warn } from "../terminal.ts";

export const coverageCommand = new Command("coverage")
  .description("the tools, models and labels of production that no test has, and the writes that no check follows")
  .option("--from <time>", "production runs since: 2h, yesterday, 2026-03-01 14:30", "7d")
  .option("--to <time>", "and until", "now")
  .addOption(zoneOption())
  .option("--agent <name>")
  .option("--release <name>", "count only this release's test runs")
  .option("--strict", "exit with 1 if there is a gap")
  .option("--json", "print {untested_tools, untested_models, untested_labels, unchecked_writes, …}")
  .action(async ({ json, strict, ...query }: { zone: string; strict?: boolean; json?: boolean }) => {
    const report = await new Client().get<Coverage>("/api/v1/coverage", query);
    const { coverageDocument } = await import("../../src/reports/coverage/coverage-document.ts");
    if (json) printJson(report);
    else printDocument(coverageDocument(report, query.zone));

    const gaps = [report.untested_tools, report.untested_models, report.untested_labels, report.unchecked_writes];
    if (report.production_runs === 0) {
      warn("There is no production run to compare the tests with. For older ones, widen --from.");
      process.exitCode = 2;
    } else if (strict && gaps.flat().length > 0) process.exitCode = 1;
  });
