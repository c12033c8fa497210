import { isUtf8 } from "node:buffer";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { errorMessage } from "../../src/input/errors.ts";
import { encodingOf } from "../../src/input/text-encoding.ts";
import { validationMessage } from "../../src/input/validation.ts";
import type { Batch } from "../../src/otlp/batch.ts";
import { decode } from "../../src/otlp/decode.ts";
import { signalOfProtobuf } from "../../src/otlp/decode-protobuf.ts";
import type { TelemetryRecord } from "../../src/otlp/record.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";
import { jsonValues } from "./json-values.ts";
import { looksLikeProtobuf, protobufMessages } from "./protobuf-messages.ts";

/** One transcript or OTLP export request in a file, with the records that were read and any error. */
export interface Entry {
  /** The position in the file, such as `line 12`. It is `""` for the file as a whole. */
  place: string;
  isTranscript?: boolean;
  records: TelemetryRecord[];
  problem?: string;
}

type Chunks = AsyncIterable<Buffer>;

/** Reads OTLP or transcripts, plain or gzipped. The format is detected from the content, not from the file's name. */
export async function* entriesOf(source: Chunks): AsyncGenerator<Entry> {
  try {
    let [start, chunks] = await peek(source);
    if (start[0] === 0x1f && start[1] === 0x8b)
      [start, chunks] = await peek(pipeline(Readable.from(chunks), createGunzip(), () => {}));
    if (looksLikeProtobuf(start)) yield* protobufEntries(chunks);
    else if (encodingOf(start) !== "utf-8") yield* jsonEntries(asUtf8(chunks, encodingOf(start)));
    else if (start.subarray(0, 512).includes(0)) throw new Error("this is neither OTLP nor JSON, plain or gzipped");
    else yield* jsonEntries(chunks);
  } catch (error) {
    const isGzip = (error as NodeJS.ErrnoException).code?.startsWith("Z_");
    yield {
      place: "",
      records: [],
      problem: `${isGzip ? "the gzip data is damaged or cut short: " : ""}${errorMessage(error)}`,
    };
  }
}

async function* protobufEntries(chunks: Chunks): AsyncGenerator<Entry> {
  let count = 0;
  for await (const message of protobufMessages(chunks)) {
    yield tryEntry(`message ${++count}`, () => ofBatch(decode(signalOfProtobuf(message), "protobuf", message)));
  }
}

async function* jsonEntries(chunks: Chunks): AsyncGenerator<Entry> {
  let [count, lastLine] = [0, 0];
  for await (const slice of jsonValues(chunks)) {
    count++;
    const place = slice.line === lastLine ? `line ${slice.line}, item ${count}` : `line ${slice.line}`;
    lastLine = slice.line;
    yield "problem" in slice
      ? { place, records: [], problem: slice.problem }
      : tryEntry(place, () => ofJson(slice.bytes));
  }
}

function tryEntry(place: string, read: () => Omit<Entry, "place">): Entry {
  try {
    return { place, ...read() };
  } catch (error) {
    return {
      place,
      records: [],
      problem: `${error instanceof SyntaxError ? "not valid JSON: " : ""}${errorMessage(error)}`,
    };
  }
}

function ofJson(bytes: Buffer): Omit<Entry, "place"> {
  if (!isUtf8(bytes)) throw new Error("this is not UTF-8: save the file in that encoding");
  const value = JSON.parse(bytes.toString());
  if (typeof value !== "object" || value === null) throw new Error("expected a JSON object");
  if (value.resourceLogs || value.resource_logs) return ofBatch(decode("log", "json", bytes));
  if (value.resourceSpans || value.resource_spans) return ofBatch(decode("span", "json", bytes));
  if (value.resourceMetrics) return { records: [] };
  if (!("messages" in value))
    throw new Error("neither a transcript (no messages) nor OTLP (no resourceSpans or resourceLogs)");
  const transcript = transcriptSchema.safeParse(value);
  if (!transcript.success) throw new Error(validationMessage(transcript.error));
  return { isTranscript: true, records: recordsOfTranscript(transcript.data, Date.now()) };
}

function ofBatch({ records, rejected, reasons }: Batch): Omit<Entry, "place"> {
  const more = rejected > reasons.length ? [`and ${rejected - reasons.length} more`] : [];
  return { records, problem: [...reasons, ...more].join("; ") || undefined };
}

/** Returns the first bytes of a stream, and a stream that yields all of it from the start. */
async function peek(source: Chunks): Promise<[Buffer, Chunks]> {
  const iterator = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < 512) {
    const { done, value } = await iterator.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  async function* whole(): AsyncGenerator<Buffer> {
    yield start;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [start, whole()];
}

async function* asUtf8(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
