import { Command } from "commander";
import type { LibraryResult, QueryLibrary } from "../../collector/api/schemas/sql.ts";
import { PARAMETERS } from "../../src/reports/queries/query.ts";
import { Client } from "../client.ts";
import { whereOption } from "../flag-parsers.ts";
import { zoneOption } from "../report-output.ts";
import { print, printable, printJson, table, warn } from "../terminal.ts";
import { printResult } from "./sql.ts";

type Flags = { zone: string; sql?: boolean; json?: boolean };

export const queryCommand = new Command("query")
  .summary("run a built-in query about an incident")
  .description(
    "Run one of the built-in queries that answer common questions about an incident. Each query accepts only the options that apply to it.",
  )
  .argument("[name]", "the query to run; leave it out to list all queries");
for (const [name, { type, description, default: fallback }] of Object.entries(PARAMETERS)) {
  const help = description.charAt(0).toLowerCase() + description.slice(1);
  if (name === "where") queryCommand.addOption(whereOption("include only runs"));
  else queryCommand.option(`--${name} <${type}>`, fallback ? `${help} (default: ${fallback})` : help);
}
queryCommand
  .addOption(zoneOption())
  .option("--sql", "print the query's SQL, with the values filled in, instead of its result")
  .option("--json", "print the result as JSON, with times in UTC: {columns, rows, truncated, from, to, zone, sql}")
  .action(async (name: string | undefined, { zone, sql, json, ...params }: Flags) => {
    const client = new Client();
    if (!name) return list(client, json);
    const path = `/api/v1/queries/${encodeURIComponent(name)}`;
    const result = await client.post<LibraryResult>(path, { params, zone });
    for (const warning of result.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(result);
    if (sql) return print(...result.sql.split("\n").map(printable));

    const { formatTime } = await import("../../src/input/time.ts");
    for (const { name: column } of result.columns.filter(({ type }) => type.includes("DateTime"))) {
      for (const row of result.rows) row[column] &&= formatTime(String(row[column]), zone);
    }
    print(printable(`${formatTime(result.from, zone)} to ${formatTime(result.to, zone)}. Times are in ${zone}.`), "");
    if (result.rows.length === 0) print("The query returned no rows.");
    else printResult(result);
  });

async function list(client: Client, json?: boolean): Promise<void> {
  const { queries } = await client.get<QueryLibrary>("/api/v1/queries");
  if (json) return printJson({ queries });
  const rows = queries.map(({ name, description }) => [name, description]);
  print(...table(["query", "what it answers"], rows));
}
