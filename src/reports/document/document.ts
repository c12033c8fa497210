/**
 * The content of a report, independent of its format. It holds no markup, so each renderer escapes all text in one
 * place.
 *
 * For example: paragraph(words`Release ${stored(release)} failed in ${percent(rate)} of runs.`)
 */

/** Fixed text of the report, a name or message from stored telemetry, or a run's id. */
export type Inline = string | { stored: string } | { run: string };
export type Text = Inline | Inline[];

export interface Chart {
  title: string;
  /** Epoch milliseconds of the first bar, and each bar's length. */
  from: number;
  stepMs: number;
  zone: string;
  format: (value: number) => string;
  /** Stacked from the bottom. Null is unknown. */
  series: { name: string; tone: "bad" | "warn" | "note" | "calm"; values: (number | null)[] }[];
  band?: { from: number; to: number };
  marks: { time: number; label: string }[];
}

export type Block =
  | { kind: "heading" | "paragraph"; text: Text }
  | { kind: "verdict"; text: Text; tone: "bad" | "warn" | "calm" }
  | { kind: "list"; items: Text[] }
  | { kind: "table"; columns: string[]; rows: Text[][] }
  | { kind: "figures"; items: { name: string; value: string; note: string }[] }
  | { kind: "chart"; chart: Chart }
  | { kind: "code"; text: string }
  | { kind: "sql"; title: string; sql: string };

export interface Document {
  title: Text;
  blocks: Block[];
  /** The console's address, which makes a link of each run's id. */
  consoleUrl?: string;
}

const STORED_LENGTH = 240;

export function stored(text: string): Inline {
  if (text === "") return "(none)";
  return { stored: text.length > STORED_LENGTH ? `${text.slice(0, STORED_LENGTH).toWellFormed()}…` : text };
}

export const inlines = (text: Text): Inline[] => (Array.isArray(text) ? text : [text]);

export const words = (fixed: TemplateStringsArray, ...parts: Text[]): Inline[] =>
  fixed.flatMap((piece, index) => [piece, ...inlines(parts[index] ?? [])]);

export const joined = (parts: Text[], separator = ", "): Inline[] =>
  parts.flatMap((part, index) => (index === 0 ? inlines(part) : [separator, ...inlines(part)]));

/** Returns the text without any escaping. */
export const plain = (text: Text): string =>
  inlines(text)
    .map((part) => (typeof part === "string" ? part : "run" in part ? part.run : part.stored))
    .join("");

export const codeLines = (text: string): string[] => text.replaceAll("\t", "    ").split(/\r?\n/);

export const heading = (text: Text): Block => ({ kind: "heading", text });
export const paragraph = (text: Text): Block => ({ kind: "paragraph", text });
export const list = (items: Text[]): Block[] => (items.length > 0 ? [{ kind: "list", items }] : []);

/** The first `maxRows` rows, and a line that counts the rest. */
export function table(columns: string[], rows: Text[][], maxRows = Infinity): Block[] {
  if (rows.length === 0) return [];
  const rest = rows.length > maxRows ? [paragraph(`And ${rows.length - maxRows} more.`)] : [];
  return [{ kind: "table", columns, rows: rows.slice(0, maxRows) }, ...rest];
}

const NUMERIC = /^([-+<$]*[\d,.]+(%| ms| s| of [\d,]+)?|unknown|)$/;

/** Returns for each column whether it holds only numbers, which are aligned to the right. */
export const numericColumns = ({ columns, rows }: { columns: string[]; rows: Text[][] }): boolean[] =>
  columns.map((_, index) => rows.every((row) => typeof row[index] === "string" && NUMERIC.test(row[index])));

/** Such as "agent support, release 1.2". */
export const scopeText = (scope: Record<string, string | undefined>): Inline[] =>
  joined(
    Object.entries(scope).flatMap(([name, value]) => (value === undefined ? [] : [words`${name} ${stored(value)}`])),
  );

/** The query of `consoleUrl` is kept, because it names the project. */
export const runUrl = (consoleUrl: string, id: string): string =>
  `${consoleUrl.replace(/\/*(\?[^#]*)?(#.*)?$/s, "/$1")}#/runs/${encodeURIComponent(id)}`;
