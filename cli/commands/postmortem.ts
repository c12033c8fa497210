import { Command, Option } from "commander";
import type { Postmortem } from "../../src/reports/postmortem/postmortem.ts";
import { Client } from "../client.ts";
import { save, zoneOption } from "../report-output.ts";
import { printJson, warn } from "../terminal.ts";

type Flags = { out?: string; format?: string; json?: boolean };

export const postmortemCommand = new Command("postmortem")
  .description("find the incident in a window of time, and write up its onset, cause and impact")
  .option("--from <time>", "2h, yesterday 14:30, 2026-03-01 14:30", "24h")
  .option("--to <time>", "the end of the window", "now")
  .addOption(zoneOption())
  .option("--agent <name>")
  .option("--environment <name>")
  .option("--source <source>", "live, trial, replay or import; the default is production")
  .option("-o, --out <file>", "write it to a file; one that ends in .html gets a page with charts")
  .addOption(new Option("--format <format>", "default: by the file's name, or markdown").choices(["markdown", "html"]))
  .addOption(new Option("--json", "print the figures and their SQL").conflicts("format"))
  .action(async ({ out, json, format: asked, ...query }: Flags) => {
    const client = new Client();
    const { origin, pathname } = new URL(client.url);
    const format = asked ?? (/\.html?$/i.test(out ?? "") ? "html" : "markdown");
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
