import { writeFile } from "node:fs/promises";
import { Command, Option } from "commander";
import type { Breakdown } from "../../collector/api/schemas/breakdown.ts";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { formatTime } from "../../src/input/time.ts";
import { count } from "../../src/reports/document/numbers.ts";
import { BREAKDOWN_ORDERS, DIMENSIONS, dimensionTitle, MAX_GROUPS, missingGroup } from "../../src/runs/dimensions.ts";
import { Client } from "../client.ts";
import { FIGURE_TITLES, figureCells } from "../figure-cells.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { plural, print, printable, printJson, table, warn } from "../terminal.ts";

export const breakdownCommand = new Command("breakdown")
  .summary("group runs by customer, user, release, model or any attribute")
  .description(
    "Group the runs that ended in a time range, and show each group's runs, failure rate, p95 duration, tokens, cache hit rate and cost.",
  )
  .argument("[by]", `an attribute's key, such as tenant.id, or one of ${Object.keys(DIMENSIONS).join(", ")}`, "agent");
withRunFilters(breakdownCommand, { verb: "count", byEnd: true })
  .addOption(new Option("--sort <column>", "the column to sort by").choices(BREAKDOWN_ORDERS).default("cost"))
  .addOption(new Option("--order <direction>", "by default, names ascend and figures descend").choices(["asc", "desc"]))
  .option("--limit <count>", "the maximum number of groups to print", wholeNumber(1, MAX_GROUPS), 50)
  .addOption(
    new Option(
      "--csv <file>",
      `write every group as CSV, or fail if there are more than ${count(MAX_GROUPS)}; - is standard output`,
    ).conflicts(["json", "limit"]),
  )
  .option("--json", "print the result as JSON: {by, from, to, groups, group_count, total, notes}")
  .action(async (by: string, { json, csv, ...flags }: RunFilterFlags & { csv?: string }) => {
    const query = { ...queryOf(flags), by, format: csv === undefined ? undefined : "csv" };
    const result = await new Client().get<Breakdown>("/api/v1/breakdown", query);
    for (const warning of result.warnings ?? []) warn(`warning: ${warning}`);
    if (json) printJson(result);
    else if (csv !== undefined) await saveCsv(csv, result, flags.zone);
    else if (result.group_count === 0) print(`No matching run ended ${rangeOf(result, flags.zone)}.`);
    else printBreakdown(result, flags.zone);
  });

const rangeOf = ({ from, to }: Breakdown, zone: string): string =>
  `from ${formatTime(from, zone)} to ${formatTime(to, zone)} (${zone})`;

function printBreakdown(result: Breakdown, zone: string): void {
  const { by, groups, group_count, total, notes } = result;
  const rows = groups.map((group) => [group.value || `(${missingGroup(by)})`, ...figureCells(group)]);
  print(
    `Runs that ended ${rangeOf(result, zone)}`,
    "",
    ...table(
      [dimensionTitle(by).toLowerCase(), ...FIGURE_TITLES],
      [...rows, ["TOTAL", ...figureCells(total)]],
      FIGURE_TITLES,
    ),
  );
  const cut = `Showing ${count(groups.length)} of ${plural(group_count, "group")}. The total covers them all. Raise --limit, or use --csv.`;
  const lines = groups.length < group_count ? [cut, ...notes] : notes;
  if (lines.length > 0) print("", ...lines.map(printable));
}

async function saveCsv(path: string, result: Breakdown, zone: string): Promise<void> {
  const { document = "", group_count, notes } = result;
  if (path !== "-") {
    await writeFile(path, document).catch((error) => {
      throw new UserError(`cannot write ${path}: ${errorMessage(error)}`);
    });
  } else if (process.stdout.isTTY) print(...document.trimEnd().split("\r\n").map(printable));
  else process.stdout.write(document);
  for (const line of [
    `Exported ${plural(group_count, "group")} of the runs that ended ${rangeOf(result, zone)}.`,
    ...notes,
  ])
    warn(line);
}
