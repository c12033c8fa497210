/**
 * Encodes an OTLP trace request. OpenTelemetry's serializer walks each string three times in JavaScript, which for a
 * long prompt costs more than all the rest of its span. This one leaves strings to Node.
 */
import type { Attributes, HrTime, SpanContext } from "@opentelemetry/api";
import type { ReadableSpan } from "../otel/readable-span.ts";
import { ProtobufWriter } from "./protobuf-writer.ts";

const KNOWS_REMOTE = 0x100;
const IS_REMOTE = 0x200;

export function encodeProtobuf(spans: ReadableSpan[]): Uint8Array {
  const out = new ProtobufWriter();
  for (const [resource, ofResource] of groupBy(spans, (span) => span.resource)) {
    const resourceSpans = out.open(1);
    const described = out.open(1);
    writeAttributes(out, 1, resource.attributes);
    out.close(described);
    for (const [scope, ofScope] of groupBy(ofResource, (span) => span.instrumentationScope)) {
      const scopeSpans = out.open(2);
      const named = out.open(1);
      out.string(1, scope.name);
      out.string(2, scope.version ?? "");
      out.close(named);
      for (const span of ofScope) writeSpan(out, span);
      out.close(scopeSpans);
    }
    out.close(resourceSpans);
  }
  return out.finish();
}

function groupBy<Key>(spans: ReadableSpan[], keyOf: (span: ReadableSpan) => Key): Map<Key, ReadableSpan[]> {
  const groups = new Map<Key, ReadableSpan[]>();
  for (const span of spans) if (!groups.get(keyOf(span))?.push(span)) groups.set(keyOf(span), [span]);
  return groups;
}

function writeSpan(out: ProtobufWriter, span: ReadableSpan): void {
  const { parentSpanContext: parent, status } = span;
  const start = out.open(2);
  writeContext(out, span.spanContext());
  if (parent) out.string(4, parent.spanId, "hex");
  out.string(5, span.name);
  out.integer(6, span.kind + 1);
  writeTime(out, 7, span.startTime);
  writeTime(out, 8, span.endTime);
  writeAttributes(out, 9, span.attributes);
  if (span.droppedAttributesCount > 0) out.integer(10, span.droppedAttributesCount);
  for (const { time, name, attributes } of span.events) {
    const event = out.open(11);
    writeTime(out, 1, time);
    out.string(2, name);
    writeAttributes(out, 3, attributes);
    out.close(event);
  }
  for (const { context, attributes } of span.links) {
    const link = out.open(13);
    writeContext(out, context);
    writeAttributes(out, 4, attributes);
    out.close(link);
  }
  const outcome = out.open(15);
  if (status.message) out.string(2, status.message);
  out.integer(3, status.code);
  out.close(outcome);
  out.fixed32(16, span.spanContext().traceFlags | KNOWS_REMOTE | (parent?.isRemote ? IS_REMOTE : 0));
  out.close(start);
}

function writeContext(out: ProtobufWriter, { traceId, spanId, traceState }: SpanContext): void {
  out.string(1, traceId, "hex");
  out.string(2, spanId, "hex");
  if (traceState) out.string(3, traceState.serialize());
}

function writeTime(out: ProtobufWriter, field: number, [seconds, nanoseconds]: HrTime): void {
  const whole = (part: number) => BigInt(Math.trunc(part) || 0);
  out.fixed64(field, whole(seconds) * 1_000_000_000n + whole(nanoseconds));
}

function writeAttributes(out: ProtobufWriter, field: number, attributes: Attributes | undefined): void {
  for (const key in attributes) {
    const pair = out.open(field);
    out.string(1, key);
    writeValue(out, 2, attributes[key]);
    out.close(pair);
  }
}

function writeValue(out: ProtobufWriter, field: number, value: unknown): void {
  const start = out.open(field);
  if (typeof value === "string") out.string(1, value);
  else if (typeof value === "boolean") out.integer(2, Number(value));
  else if (Number.isSafeInteger(value)) out.integer(3, value as number);
  else if (typeof value === "number") out.double(4, value);
  else if (Array.isArray(value)) {
    const list = out.open(5);
    for (const item of value) writeValue(out, 1, item);
    out.close(list);
  }
  out.close(start);
}
