/** OTLP protobuf, written without the product's code. The numbers are the fields of `trace.proto`. */
import protobuf, { type Writer } from "protobufjs/minimal.js";
import type { SpanTemplate, Value } from "./spans.ts";

export interface Span extends SpanTemplate {
  traceId: string;
  spanId: string;
  parentId: string;
  startMs: number;
}

const [VARINT, FIXED64, SIZED] = [0, 1, 2];
const KINDS = { internal: 1, server: 2, client: 3 };
const STATUS_ERROR = 2;
const RESOURCE = { "service.name": "bench" };

const field = (writer: Writer, number: number, type = SIZED): Writer => writer.uint32((number << 3) | type);

function nested(writer: Writer, number: number, write: () => void): void {
  field(writer, number).fork();
  write();
  writer.ldelim();
}

export function encodeRequest(spans: Span[]): Buffer {
  const writer = protobuf.Writer.create();
  nested(writer, 1, () => {
    nested(writer, 1, () => writeAttributes(writer, 1, RESOURCE));
    nested(writer, 2, () => {
      nested(writer, 1, () => field(writer, 1).string("bench"));
      for (const span of spans) nested(writer, 2, () => writeSpan(writer, span));
    });
  });
  const bytes = writer.finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function writeSpan(writer: Writer, span: Span): void {
  const nanos = (ms: number) => String(BigInt(Math.round(ms * 1000)) * 1000n);
  field(writer, 1).bytes(Buffer.from(span.traceId, "hex"));
  field(writer, 2).bytes(Buffer.from(span.spanId, "hex"));
  field(writer, 4).bytes(Buffer.from(span.parentId, "hex"));
  field(writer, 5).string(span.name);
  field(writer, 6, VARINT).uint32(KINDS[span.kind ?? "internal"]);
  field(writer, 7, FIXED64).fixed64(nanos(span.startMs));
  field(writer, 8, FIXED64).fixed64(nanos(span.startMs + span.ms));
  writeAttributes(writer, 9, { ...span.attributes, ...span.content });
  nested(writer, 15, () => {
    if (span.error === undefined) return;
    field(writer, 2).string(span.error);
    field(writer, 3, VARINT).uint32(STATUS_ERROR);
  });
}

function writeAttributes(writer: Writer, number: number, attributes: SpanTemplate["attributes"]): void {
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    nested(writer, number, () => {
      field(writer, 1).string(key);
      nested(writer, 2, () => writeValue(writer, value));
    });
  }
}

function writeValue(writer: Writer, value: Value): void {
  if (typeof value === "string") field(writer, 1).string(value);
  else if (typeof value === "boolean") field(writer, 2, VARINT).bool(value);
  else if (Array.isArray(value)) {
    nested(writer, 5, () => {
      for (const item of value) nested(writer, 1, () => writeValue(writer, item));
    });
  } else if (Number.isInteger(value)) field(writer, 3, VARINT).int64(value);
  else field(writer, 4, FIXED64).double(value);
}
