import type { Database } from "../database.ts";
import { RowWriter } from "../row-binary/writer.ts";
import { writeBlock } from "./block.ts";
import { type Field, Rows } from "./rows.ts";

/** Inserts a few rows as one block. It names the columns, because only then is an EPHEMERAL one filled. */
export function insertRows<Row>(
  database: Database,
  table: string,
  fields: Field<Row>[],
  all: readonly Row[],
): Promise<void> {
  const rows = new Rows(fields);
  for (const row of all) rows.add(row);
  const block = new RowWriter();
  writeBlock(block, all.length, rows.columns);
  const names = rows.columns.map(([name]) => name).join();
  return database.insert(`${table}(${names})`, { format: "Native", chunks: [block.bytes()] });
}
