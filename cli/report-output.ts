/** Writes a report to the terminal or to a file. */
import { writeFile } from "node:fs/promises";
import { Option } from "commander";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { type Block, codeLines, type Document, numericColumns, plain } from "../src/reports/document/document.ts";
import { print, printable } from "./terminal.ts";

export const zoneOption = (): Option =>
  new Option("--zone <zone>", "the time zone for the output, and for times that you give without one").default(
    Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC",
  );

export function printDocument({ title, blocks }: Document): void {
  const parts = [[plain(title)], ...blocks.map(linesOf)].filter((lines) => lines.length > 0);
  print(parts.map((lines) => lines.map(printable).join("\n")).join("\n\n"));
}

function linesOf(block: Block): string[] {
  if (block.kind === "code") return codeLines(block.text).map((line) => `    ${line}`);
  if ("text" in block) return [plain(block.text)];
  if (block.kind === "list") return block.items.map(plain);
  if (block.kind !== "table") return [];
  const isNumeric = numericColumns(block);
  const rows = [block.columns, ...block.rows].map((row) => row.map((cell) => printable(plain(cell))));
  const widths = block.columns.map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  const aligned = (text: string, at: number) => text[isNumeric[at] ? "padStart" : "padEnd"](widths[at] ?? 0);
  return rows.map((row) => row.map(aligned).join("  ").trimEnd());
}

/**
 * The path `-` means standard output. The text must already be safe for a terminal, as all output of `src/reports` is.
 */
export async function save(path: string, text: string): Promise<void> {
  if (path === "-") return print(text.trimEnd());
  await writeFile(path, text).catch((error) => {
    throw new UserError(
      `cannot write ${path}: ${error.code === "ENOENT" ? "its folder does not exist" : errorMessage(error)}`,
    );
  });
}
