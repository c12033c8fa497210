import { isUtf8 } from "node:buffer";
import { pipeline, Readable } from "node:stream";
import { parse } from "csv-parse";
import type { Chunks } from "./decompress.ts";
import { NOT_UTF8 } from "./parse-json.ts";

/** A row by its column names, without its empty cells, or the reason why it could not be read. */
export type CsvRow = { row: number; cells: Record<string, string> } | { row: number; problem: string };

export interface CsvLayout {
  delimiter: string;
  /** Whether a space follows each delimiter. */
  isPadded: boolean;
  /** The bytes and the rows before the header, such as a byte-order mark or a title. */
  offset: number;
  rowsAbove: number;
}

/** Every table that can be imported has one of these columns. */
const KNOWN_COLUMN = /(?:^|[,;\t|])[" ]*(?:context\.span_id|trace[_ ]?id|session[_ ]?id)[" ]*(?:[,;\t|]|$)/i;

/** Finds the header among the first bytes of a file. The result is `undefined` if the file is no table of spans. */
export function csvLayoutOf(start: Buffer): CsvLayout | undefined {
  const text = start.toString("latin1");
  let rowsAbove = 0;
  for (const { 1: line = "", index } of text.replace(/^\xef\xbb\xbf/, "   ").matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (/^\s*[[{]/.test(line)) return undefined;
    const delimiter = [",", ";", "\t", "|"].find((each) => line.split(each).length > 4);
    if (delimiter && KNOWN_COLUMN.test(line))
      return { delimiter, isPadded: line.includes(`${delimiter} `), rowsAbove, offset: index + line.search(/[^ ]/) };
    rowsAbove++;
  }
  return undefined;
}

/** Rows are numbered as a spreadsheet shows them, because a cell can hold line breaks. */
export async function* csvRows(
  chunks: Chunks,
  { delimiter, isPadded, offset, rowsAbove }: CsvLayout,
): AsyncGenerator<CsvRow> {
  let isCutShort = false;
  const parser = parse({
    delimiter,
    ltrim: isPadded,
    record_delimiter: ["\r\n", "\n", "\r"],
    encoding: null,
    relax_column_count: true,
    relax_quotes: true,
    // With these options the only error is a quote that is never closed. Throwing it would lose the rows before it.
    skip_records_with_error: true,
    on_skip: () => {
      isCutShort = true;
      return undefined;
    },
  });
  let [row, columns] = [rowsAbove, [] as string[]];
  for await (const record of pipeline(Readable.from(after(offset, chunks)), parser, () => {})) {
    row++;
    const texts = (record as Buffer[]).map((cell) => Buffer.from(cell).toString());
    const isHeader = columns.length === 0 || columns.every((column, index) => column === texts[index]?.trim());
    if (isHeader) columns = texts.map((text) => text.trim());
    else if (texts.every((text) => text.trim() === "")) continue;
    else if (!(record as Buffer[]).every((cell) => isUtf8(cell))) yield { row, problem: NOT_UTF8 };
    else if (texts.slice(columns.length).some(Boolean))
      yield { row, problem: `the row has ${texts.length} cells, but the header has ${columns.length}` };
    else {
      const pairs = texts.flatMap((text, index) => (text === "" ? [] : [[columns[index], text]]));
      yield { row, cells: Object.fromEntries(pairs) };
    }
  }
  if (isCutShort) yield { row: row + 1, problem: "a quote is never closed, so the file may be cut short" };
}

async function* after(offset: number, chunks: Chunks): AsyncGenerator<Buffer> {
  let left = offset;
  for await (const chunk of chunks) {
    yield chunk.subarray(left);
    left = Math.max(0, left - chunk.length);
  }
}
