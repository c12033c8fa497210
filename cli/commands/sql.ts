import { buffer } from "node:stream/consumers";
import { Command } from "commander";
import { UserError } from "../../src/input/errors.ts";
import { decodeText } from "../../src/input/text-encoding.ts";
import { isNumericType } from "../../src/output/column-types.ts";
import type { SqlResult } from "../../src/store/read-only-sql.ts";
import { VIEWS } from "../../src/store/views.ts";
import { Client } from "../client.ts";
import { plural, print, printJson, table, warn } from "../terminal.ts";

export const sqlCommand = new Command("sql")
  .summary("run a read-only SQL query")
  .description(`Run a read-only ClickHouse SQL query on the views ${Object.keys(VIEWS).join(", ")}.`)
  .argument("[query]", "the SQL query; leave it out, or give -, to read it from standard input")
  .option("--json", "print the result as JSON: {columns, rows, truncated}")
  .option("--exact-numbers", "with --json, print a number that a 64-bit float would round as a string of its digits")
  .action(
    async (query: string | undefined, { json, exactNumbers = false }: { json?: boolean; exactNumbers?: boolean }) => {
      if (query === undefined && process.stdin.isTTY)
        throw new UserError('give a query, as in: runlight sql "SELECT count() FROM runs"');
      const sql = query === undefined || query === "-" ? decodeText(await buffer(process.stdin)) : query;
      // Programs that read the JSON expect a number to be a number.
      const result = await new Client().sql(sql, { exactNumbers: exactNumbers || !json });
      if (json) printJson(result);
      else printResult(result);
    },
  );

export function printResult({ columns, rows, truncated }: SqlResult): void {
  const names = columns.map((column) => column.name);
  const withLongNumbers = columns.filter(
    ({ name, type }) => isNumericType(type) && rows.some((row) => typeof row[name] === "string"),
  );
  print(
    table(
      names,
      rows.map((row) => names.map((name) => row[name])),
      withLongNumbers.map(({ name }) => name),
    ).join("\n"),
  );
  if (truncated)
    warn(`The result was truncated after ${plural(rows.length, "row")}. Narrow the query to see the rest.`);
}
