import { Command } from "commander";
import type { Health } from "../../collector/api/schemas/health.ts";
import type { SenderList } from "../../collector/api/schemas/senders.ts";
import { formatTime } from "../../src/input/time.ts";
import type { Gap } from "../../src/senders/gap.ts";
import type { Sender } from "../../src/senders/report.ts";
import { arrivedText, instrumentationName, STATUS_WORDS, serviceName, summaryRows } from "../../src/senders/wording.ts";
import { Client } from "../client.ts";
import { zoneOption } from "../report-output.ts";
import { plural, print, printable, printJson, table, warn } from "../terminal.ts";

interface Flags {
  from: string;
  to: string;
  zone: string;
  service?: string;
  json?: boolean;
}

type Row = [title: string, text: string];

export const doctorCommand = new Command("doctor")
  .summary("check what each service sends, and what is missing")
  .description(
    "Check that the collector works, and show for each service and instrumentation what arrived, what was understood, what is missing and which setting adds it. The exit code is 1 if anything is missing.",
  )
  .option("--from <time>", 'check what arrived at or after this time, such as 5m or "2026-03-01 14:30"', "24h")
  .option("--to <time>", "check what arrived at or before this time", "now")
  .addOption(zoneOption())
  .option("--service <name>", "check only this service")
  .option("--json", "print the report as JSON: {from, to, truncated, missing, notes, senders, conditions}")
  .action(async ({ json, ...query }: Flags) => {
    const client = new Client();
    const { conditions } = await client.get<Health>("/api/v1/health");
    // These come first, because they explain why the next request may fail.
    for (const { message, advice } of conditions) warn(`The collector reports: ${message} ${advice}`);
    const list = await client.get<SenderList>("/api/v1/senders", query);
    Client.warning = undefined;

    const gaps = list.missing.length + list.senders.flatMap(({ missing }) => missing).length;
    if (gaps > 0 || conditions.some(({ kind }) => kind !== "warning")) process.exitCode = 1;
    if (json) return printJson({ ...list, conditions });

    const [from, to] = [list.from, list.to].map((time) => formatTime(time, query.zone));
    const where = client.project ? ` in the project ${client.project}` : "";
    print(
      `The collector at ${new URL(client.url).origin} answers. This is what arrived${where} from ${from} to ${to}.`,
    );
    printRows("", [...list.missing.flatMap(gapRows), ...list.notes.map(noteRow)], "");
    for (const sender of list.senders) if (sender.status !== "other") printSender(sender, query.zone);
    printOthers(list.senders.filter(({ status }) => status === "other"));
    print("", gaps === 0 ? "Nothing is known to be missing." : `Found ${plural(gaps, "thing")} to fix.`);
  });

const gapRows = ({ message, fix }: Gap): Row[] => [
  ["Missing", message],
  ["Fix", fix],
];
const noteRow = (note: string): Row => ["Note", note];

function printRows(heading: string, rows: Row[], indent = "  "): void {
  if (rows.length === 0) return;
  const width = Math.max(...rows.map(([title]) => title.length));
  const lines = rows.map(([title, text]) => `${indent}${title.padEnd(width)}  ${text}`);
  print("", ...(heading ? [heading, ...lines] : lines).map(printable));
}

function printSender(sender: Sender, zone: string): void {
  const keys: Row[] = sender.attribute_keys.length > 0 ? [["Attributes", sender.attribute_keys.join(", ")]] : [];
  printRows(`${serviceName(sender)}, ${instrumentationName(sender)}: ${STATUS_WORDS[sender.status]}`, [
    ["Last seen", formatTime(sender.last_seen, zone)],
    ...summaryRows(sender),
    ...keys,
    ...sender.missing.flatMap(gapRows),
    ...sender.notes.map(noteRow),
  ]);
}

function printOthers(senders: Sender[]): void {
  if (senders.length === 0) return;
  const rows = senders.map((sender) => [
    serviceName(sender),
    instrumentationName(sender),
    arrivedText(sender),
    [...sender.notes, sender.attribute_keys.join(", ")].join(" "),
  ]);
  print("", "These were stored, but not read as an agent, a model call or a tool call:");
  print(...table(["service", "instrumentation", "arrived", "attributes"], rows));
}
