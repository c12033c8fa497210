/**
 * Reads a reply in ClickHouse's JSONCompact format. The format is one JSON document that ends with its number of rows,
 * so the body itself proves that it is complete. That needs no setting, which a read-only user could not change, and
 * no header, which a proxy could drop. The formats with one document for each row have no such end.
 */
import { StringDecoder } from "node:string_decoder";
import { ClickHouseError, parseError } from "@clickhouse/client";
import { quoteLongNumbers } from "../input/exact-numbers.ts";
import { incompleteReply, UnavailableError } from "./clickhouse-errors.ts";

export const JSON_FORMAT = "JSONCompact";

export interface SqlResult<Row = Record<string, unknown>> {
  columns: { name: string; type: string }[];
  rows: Row[];
  /** True when there were more rows than the limits allow. */
  truncated: boolean;
}

/** The document without its rows. */
interface Envelope {
  meta?: SqlResult["columns"];
  totals?: unknown[];
  rows?: number;
  exception?: string;
}

/** Each row has a line of its own, so a large result is parsed as it arrives. */
const ROW_START = "\t\t[";
/** ClickHouse writes this before an error that follows the first rows. No JSON string can contain its line end. */
const EXCEPTION_MARKER = "__exception__\r\n";
const NO_LIMITS = { maxRows: Number.POSITIVE_INFINITY, maxBytes: Number.POSITIVE_INFINITY };

/** With `exactNumbers`, a number that a float would round is returned as a string. */
export async function readJsonReply<Row>(
  body: AsyncIterable<Buffer>,
  { maxRows, maxBytes } = NO_LIMITS,
  exactNumbers = false,
): Promise<SqlResult<Row>> {
  const parse = <Value>(json: string) => parseJson<Value>(exactNumbers ? quoteLongNumbers(json) : json);
  const decoder = new StringDecoder("utf8");
  const rows: unknown[][] = [];
  let [envelope, unfinishedLine, bytes] = ["", "", 0];
  try {
    for await (const chunk of body) {
      const lines = decoder.write(chunk).split("\n");
      lines[0] = unfinishedLine + lines[0];
      unfinishedLine = lines.pop() as string;
      for (const line of lines) {
        const row = line.startsWith(ROW_START) && parse<unknown[]>(line.endsWith(",") ? line.slice(0, -1) : line);
        if (!row) envelope += `${line}\n`;
        else if (rows.length === maxRows) return truncatedResult(envelope, rows);
        else rows.push(row);
      }
      bytes += chunk.length;
      // Once the list of rows has ended, the rest is short and the result is not truncated.
      if (bytes > maxBytes && envelope.endsWith("[\n")) return truncatedResult(envelope, rows);
    }
  } catch (error) {
    // ClickHouse cuts the connection after it has written an error.
    throw (error instanceof UnavailableError && appendedError(envelope + unfinishedLine)) || error;
  }

  envelope += unfinishedLine;
  const { meta, totals, rows: count, exception } = parse<Envelope>(envelope) ?? {};
  if (exception) throw parseException(exception) ?? incompleteReply();
  if (!meta || count !== rows.length)
    throw appendedError(envelope) ?? incompleteReply(bytes === 0 ? "it was empty" : undefined);
  return resultOf(meta, totals ? [...rows, totals] : rows, false);
}

function truncatedResult<Row>(envelope: string, rows: unknown[][]): SqlResult<Row> {
  const meta = parseJson<Envelope>(`${envelope}]}`)?.meta;
  if (!meta) throw incompleteReply();
  return resultOf(meta, rows, true);
}

function resultOf<Row>(columns: SqlResult["columns"], rows: unknown[][], truncated: boolean): SqlResult<Row> {
  const named = (row: unknown[]) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])) as Row;
  return { columns, rows: rows.map(named), truncated };
}

function appendedError(text: string): ClickHouseError | undefined {
  const start = text.indexOf(EXCEPTION_MARKER);
  return start < 0 ? undefined : parseException(text.slice(start));
}

function parseException(text: string): ClickHouseError | undefined {
  const error = parseError(text);
  return error instanceof ClickHouseError ? error : undefined;
}

function parseJson<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
