/** Finds the values in a file, through its compression, encoding and layout. `formats/` turns each into records. */
import { isObject } from "../../src/dialects/content/json.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { encodingOf } from "../../src/input/text-encoding.ts";
import { decodeProtobuf, signalOfProtobuf } from "../../src/otlp/decode-protobuf.ts";
import { binaryMessages, holdsBinaryMessages, isJsonMessage, MAX_MESSAGE_BYTES } from "./binary-messages.ts";
import { type CsvLayout, csvLayoutOf, csvRows } from "./csv-rows.ts";
import { type Chunks, gunzip, isGzip, isZstd, unzstd } from "./decompress.ts";
import { type Format, type Reading, readingOf } from "./formats/format.ts";
import { createFormats } from "./formats/formats.ts";
import { type JsonSlice, jsonValues } from "./json-values.ts";
import { JsonSyntaxError, parseJsonValue } from "./parse-json.ts";

/** One value in a file, such as a transcript, an OTLP export request or a row, with what was read from it. */
export interface Entry extends Reading {
  /** The position in the file, such as `line 12`. It is `""` for the file as a whole. */
  place: string;
}

/** This is enough to hold a table's header. */
const PEEK_BYTES = 16 * 1024;
const UNKNOWN_FORMAT =
  "neither a transcript (no messages), OTLP (no resourceSpans or resourceLogs) nor another format that runlight import --help lists";
const NOT_JSON = "this has no JSON object, and is not CSV with the columns of Phoenix or Langfuse";
const OTHER_FILES: [RegExp, string][] = [
  [/^PAR1/, "this is a Parquet file: export JSON Lines or CSV instead"],
  [/^PK..\W\0/s, "this is a zip archive or an Excel workbook: unpack it, or save it as CSV"],
  [/\0/, "this is neither OTLP, JSON nor CSV, plain or compressed with gzip or zstd"],
];
/** Every record that Python's console exporter prints has this. */
const CONSOLE_RECORD = '"trace_id": "0x';
/** If no record has come after this many lines, they are taken for errors. */
const MAX_LINES_BEFORE_RECORDS = 100_000;

/** The format is detected from the content, not from the file's name. */
export async function* entriesOf(source: Chunks, formats = createFormats()): AsyncGenerator<Entry> {
  try {
    let [start, chunks] = await peek(source);
    if (isGzip(start)) [start, chunks] = await peek(gunzip(chunks));
    if (isZstd(start)) [start, chunks] = await peek(unzstd(chunks));
    if (holdsBinaryMessages(start)) return yield* binaryEntries(chunks, formats);
    if (encodingOf(start) !== "utf-8") [start, chunks] = await peek(asUtf8(chunks, encodingOf(start)));

    const other = OTHER_FILES.find(([pattern]) => pattern.test(start.toString("latin1", 0, 512)));
    if (other) throw new Error(other[1]);
    const layout = csvLayoutOf(start);
    yield* layout ? csvEntries(chunks, layout, formats) : jsonEntries(chunks, formats);
  } catch (error) {
    yield failed("", error);
  }
}

async function* binaryEntries(chunks: Chunks, formats: Format[]): AsyncGenerator<Entry> {
  let count = 0;
  for await (const stored of binaryMessages(chunks)) {
    const place = `message ${++count}`;
    try {
      const message = isZstd(stored) ? await collect(unzstd([stored])) : stored;
      const reading = isJsonMessage(message)
        ? readValue(parseJsonValue(message), formats)
        : readingOf(decodeProtobuf(signalOfProtobuf(message), message));
      yield { place, ...reading };
    } catch (error) {
      yield failed(place, error);
    }
  }
}

async function* csvEntries(chunks: Chunks, layout: CsvLayout, formats: Format[]): AsyncGenerator<Entry> {
  for await (const row of csvRows(chunks, layout)) {
    const place = `row ${row.row}`;
    try {
      if ("problem" in row) throw new Error(row.problem);
      yield { place, ...readValue(row.cells, formats, "the row lacks the ids of a span from Phoenix or Langfuse") };
    } catch (error) {
      yield failed(place, error);
    }
  }
}

/**
 * The console exporter's records stand among whatever else the application printed, which is no error. What comes before
 * the first record is therefore held back until the format is known.
 */
async function* jsonEntries(chunks: Chunks, formats: Format[]): AsyncGenerator<Entry> {
  let [count, lastLine] = [0, 0];
  let isConsole: boolean | undefined;
  let hasObject = false;
  const held: Entry[] = [];
  for await (const slice of jsonValues(chunks)) {
    count++;
    const entry = jsonEntry(slice, slice.line === lastLine ? `, item ${count}` : "", formats);
    lastLine = slice.line;
    hasObject ||= "problem" in slice || isJsonMessage(slice.bytes);
    const mayBePrinted =
      entry.problem !== undefined &&
      entry.records.length === 0 &&
      !("bytes" in slice && slice.bytes.includes(CONSOLE_RECORD));
    if (isConsole === undefined) {
      if (mayBePrinted && held.length < MAX_LINES_BEFORE_RECORDS) {
        held.push(entry);
        continue;
      }
      isConsole = entry.isPrinted === true;
      if (!isConsole) yield* held;
      held.length = 0;
    }
    if (!(isConsole && mayBePrinted)) yield entry;
  }
  yield* hasObject || held.length === 0 ? held : [failed("", NOT_JSON)];
}

function jsonEntry(slice: JsonSlice, item: string, formats: Format[]): Entry {
  try {
    if ("problem" in slice) throw new Error(slice.problem);
    return { place: `line ${slice.line}${item}`, ...readValue(parseJsonValue(slice.bytes), formats) };
  } catch (error) {
    const linesDown = error instanceof JsonSyntaxError ? error.linesDown : 0;
    return failed(`line ${slice.line + linesDown}${linesDown > 0 ? "" : item}`, error);
  }
}

function readValue(value: unknown, formats: Format[], unknownFormat = UNKNOWN_FORMAT): Reading {
  if (!isObject(value)) throw new Error("expected a JSON object");
  for (const format of formats) {
    const reading = format.read(value);
    if (reading) return reading;
  }
  // Several APIs give this for a search that finds nothing.
  if (Array.isArray(value.data) && value.data.length === 0) return { records: [] };
  throw new Error(unknownFormat);
}

const failed = (place: string, error: unknown): Entry => ({ place, records: [], problem: errorMessage(error) });

async function collect(chunks: Chunks): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) throw new Error("the message is larger than 256 MiB");
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}

/** Returns the first bytes of a stream, and a stream that yields all of it from the start, with any error in its place. */
async function peek(source: Chunks): Promise<[Buffer, Chunks]> {
  const iterator = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  let failure: unknown;
  try {
    while (start.length < PEEK_BYTES) {
      const { done, value } = await iterator.next();
      if (done) break;
      start = Buffer.concat([start, value]);
    }
  } catch (error) {
    failure = error;
  }
  async function* whole(): AsyncGenerator<Buffer> {
    yield start;
    if (failure) throw failure;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [start, whole()];
}

async function* asUtf8(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
