import { Command, Option } from "commander";
import type { Postmortem } from "../../src/reports/postmortem/postmortem.ts";
import { Client } from "../client.ts";
import { save, zoneOption } from "../report-output.ts";
import { printJson, warn } from "../terminal.ts";

type Flags = { out?: string; format?: string; json?: boolean };

export const postmortemCommand = new Command("postmortem")
  .summary("find an incident and draft its postmortem")
  .description(
    "Find the incident in a time range, and write a report on when it started, its likely cause and its impact.",
  )
  .option("--from <time>", 'the start of the time range, such as 2h, "yesterday 14:30" or "2026-03-01 14:30"', "24h")
  .option("--to <time>", "the end of the time range", "now")
  .addOption(zoneOption())
  .option("--agent <name>", "include only the runs of this agent")
  .option("--environment <name>", "include only the runs in this deployment environment")
  .option(
    "--source <source>",
    "include only runs from this source: live, trial, replay or import (default: live runs, and imported runs that have no task id)",
  )
  .option("-o, --out <file>", "write the report to this file; a name that ends in .html gives a web page with charts")
  .addOption(
    new Option(
      "--format <format>",
      "the report's format; by default html if --out ends in .html, and otherwise markdown",
    ).choices(["markdown", "html"]),
  )
  .addOption(new Option("--json", "print the figures, and the SQL behind them, as JSON").conflicts("format"))
  .action(async ({ out, json, format: requestedFormat, ...query }: Flags) => {
    const client = new Client();
    const { origin, pathname } = new URL(client.url);
    const format = requestedFormat ?? (/\.html?$/i.test(out ?? "") ? "html" : "markdown");
    const { document = "", ...report } = await client.get<Postmortem & { document?: string }>("/api/v1/postmortem", {
      ...query,
      format,
      console_url: origin + pathname,
    });
    if (json) printJson(report);
    if (out || !json) await save(out ?? "-", document);
    if (out && out !== "-") warn(`Wrote ${out}.`);
    if (report.impact.runs === 0) process.exitCode = 2;
  });
