import { Command, Option } from "commander";
import type { Postmortem } from "../../src/reports/postmortem/postmortem.ts";
import { Client } from "../client.ts";
import { whereOption } from "../flag-parsers.ts";
import { save, zoneOption } from "../report-output.ts";
import { printJson, warn } from "../terminal.ts";

type Flags = { out?: string; format?: string; json?: boolean; customerKey?: string };

export const postmortemCommand = new Command("postmortem")
  .summary("explain incidents and draft a postmortem")
  .description(
    "Find the incidents in a time range, and write a report on when each started, its likely cause and its impact.",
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
  .option("--service <name>", "include only the runs of this service")
  .addOption(whereOption("include only runs"))
  .option("--onset <time>", "analyse the incident that began nearest to this time, instead of the worst")
  .option("--customer-key <key>", "the attribute that names a customer (default: one such as tenant.id)")
  .option("-o, --out <file>", "write the report to this file; a name that ends in .html gives a web page with charts")
  .addOption(
    new Option(
      "--format <format>",
      "the report's format; by default html if --out ends in .html, and otherwise markdown",
    ).choices(["markdown", "html"]),
  )
  .addOption(new Option("--json", "print the figures, and the SQL behind them, as JSON").conflicts("format"))
  .action(async ({ out, json, format: requestedFormat, customerKey, ...query }: Flags) => {
    const client = new Client();
    const { origin, pathname } = new URL(client.url);
    const format = requestedFormat ?? (/\.html?$/i.test(out ?? "") ? "html" : "markdown");
    const { document = "", ...report } = await client.get<Postmortem & { document?: string }>("/api/v1/postmortem", {
      ...query,
      customer_key: customerKey,
      format,
      console_url: origin + pathname,
    });
    if (json) printJson(report);
    if (out || !json) await save(out ?? "-", document);
    if (out && out !== "-") warn(`Wrote ${out}.`);
    if (report.impact.runs === 0 && report.incidents.length === 0) process.exitCode = 2;
  });
