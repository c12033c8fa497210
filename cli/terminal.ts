import { escaped, printable, UNSAFE } from "../src/reports/document/printable.ts";

export { plural } from "../src/reports/document/numbers.ts";
export { printable };

/** Prints lines as they are. Pass stored text through `printable` first. */
export const print = (...lines: string[]): void => void process.stdout.write(`${lines.join("\n")}\n`);

/** Prints a line on standard error, which keeps it out of a result that is piped. */
export const warn = (line: string): void =>
  void process.stderr.write(`${process.stderr.isTTY ? "\r\x1b[K" : ""}${printable(line)}\n`);

export function printJson(value: unknown): void {
  print(
    JSON.stringify(value, null, 2).replace(UNSAFE, (character) =>
      character === "\n" ? character : escaped(character),
    ),
  );
}

export const jsonLine = (value: unknown): string => JSON.stringify(value).replace(UNSAFE, escaped);

function cell(value: unknown): string {
  if (value === null || value === undefined) return "NULL";
  return printable(typeof value === "object" ? JSON.stringify(value) : String(value));
}

/** Returns the lines of a table, with numbers and the columns named in `figures` aligned to the right. */
export function table(columns: string[], rows: unknown[][], figures: string[] = []): string[] {
  const cells = [columns, ...rows].map((row) => row.map(cell));
  const widths = columns.map((_, i) =>
    cells.reduce((most, row) => Math.max(most, Math.min(row[i]?.length ?? 0, 80)), 0),
  );
  const numeric = columns.map((name, i) => figures.includes(name) || rows.some((row) => typeof row[i] === "number"));
  return cells.map((row) =>
    row
      .map((text, i) => (numeric[i] ? text.padStart(widths[i] ?? 0) : text.padEnd(widths[i] ?? 0)))
      .join("  ")
      .trimEnd(),
  );
}

/** A progress line on standard error. It is redrawn in place on a terminal, and printed every few seconds elsewhere. */
export class Progress {
  #shownAt = Date.now();

  show(line: string): void {
    const { isTTY, columns } = process.stderr;
    if (Date.now() - this.#shownAt < (isTTY ? 100 : 3000)) return;
    this.#shownAt = Date.now();
    process.stderr.write(isTTY ? `\r\x1b[K${printable(line).slice(0, (columns || 80) - 1)}` : `${printable(line)}\n`);
  }

  end(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
