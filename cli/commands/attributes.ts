import { Command } from "commander";
import type { AttributeKeys, AttributeValues } from "../../collector/api/schemas/attributes.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { print, printJson, table } from "../terminal.ts";

export const attributesCommand = new Command("attributes")
  .summary("list the attributes that --where can filter on")
  .description("List the attribute keys of the runs that match the filters or, given a key, its values.")
  .argument("[key]", "the key whose values to list, such as tenant.id");
withRunFilters(attributesCommand, { verb: "count" })
  .option("--contains <text>", "list only the keys or values with this text")
  .option("--limit <count>", "the maximum number of keys or values to list", wholeNumber(1, 1000), 50)
  .option("--json", "print the list as JSON: {keys, truncated} or {values, truncated}")
  .action(async (key: string | undefined, { json, ...flags }: RunFilterFlags & { json?: boolean }) => {
    const path = key === undefined ? "/api/v1/attributes" : "/api/v1/attributes/values";
    const list = await new Client().get<AttributeKeys | AttributeValues>(path, { ...queryOf(flags), key });
    if (json) return printJson(list);
    const [header, rows] =
      "keys" in list
        ? [["key", "runs", "values"], list.keys.map(({ key, runs, values }) => [key, runs, values])]
        : [["value", "runs"], list.values.map(({ value, runs }) => [value || "(none)", runs])];
    if (rows.length === 0) return print(`No matching run from ${flags.from} to ${flags.to} has such an attribute.`);
    print(...table(header, rows));
    if (list.truncated) print("There are more. Raise --limit, or narrow the list with --contains.");
  });
