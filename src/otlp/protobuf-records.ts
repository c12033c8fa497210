import { Attributes } from "./attributes.ts";
import type { Batch } from "./batch.ts";
import { optionalId, requiredId, SPAN_ID_LENGTH, TRACE_ID_LENGTH } from "./ids.ts";
import { readAttribute, readText } from "./protobuf-values.ts";
import { blankLog, blankSpan, type LogRecord, type Scope, type SpanRecord } from "./record.ts";
import { delimited, fixed32, fixed64, varint, type WireReader } from "./wire-reader.ts";

export const SPAN = {
  traceId: delimited(1),
  spanId: delimited(2),
  traceState: delimited(3),
  parentSpanId: delimited(4),
  name: delimited(5),
  kind: varint(6),
  start: fixed64(7),
  end: fixed64(8),
  attribute: delimited(9),
  droppedAttributes: varint(10),
  event: delimited(11),
  link: delimited(13),
  status: delimited(15),
  flags: fixed32(16),
};
const EVENT = { time: fixed64(1), name: delimited(2), attribute: delimited(3) };
const LINK = { traceId: delimited(1), spanId: delimited(2), attribute: delimited(4) };
const STATUS = { message: delimited(2), code: varint(3) };

export const LOG = {
  time: fixed64(1),
  severityNumber: varint(2),
  severityText: delimited(3),
  body: delimited(5),
  attribute: delimited(6),
  droppedAttributes: varint(7),
  flags: fixed32(8),
  traceId: delimited(9),
  spanId: delimited(10),
  observedTime: fixed64(11),
  eventName: delimited(12),
};

export function readSpan(wire: WireReader, resource: Attributes, scope: Scope, batch: Batch): SpanRecord {
  const span = blankSpan(resource, scope);
  while (wire.more) {
    const tag = wire.varint();
    if (tag === SPAN.attribute) readAttribute(wire, span.attributes, batch);
    else if (tag === SPAN.traceId) span.traceId = wire.bytesAs("hex");
    else if (tag === SPAN.spanId) span.spanId = wire.bytesAs("hex");
    else if (tag === SPAN.parentSpanId) span.parentSpanId = optionalId(wire.bytesAs("hex"), SPAN_ID_LENGTH);
    else if (tag === SPAN.traceState) span.traceState = wire.string();
    else if (tag === SPAN.name) span.name = wire.string();
    else if (tag === SPAN.kind) span.kind = wire.varint();
    else if (tag === SPAN.start) span.startNs = wire.fixed64();
    else if (tag === SPAN.end) span.endNs = wire.fixed64();
    else if (tag === SPAN.droppedAttributes) span.droppedAttributes = wire.varint();
    else if (tag === SPAN.event) readEvent(wire.message(), span, batch);
    else if (tag === SPAN.link) readLink(wire.message(), span, batch);
    else if (tag === SPAN.status) readStatus(wire.message(), span);
    else if (tag === SPAN.flags) span.flags = wire.fixed32();
    else wire.skip(tag);
  }
  requiredId(span.traceId, TRACE_ID_LENGTH, "trace id");
  requiredId(span.spanId, SPAN_ID_LENGTH, "span id");
  return span;
}

function readEvent(wire: WireReader, span: SpanRecord, batch: Batch): void {
  batch.countItem();
  const event = { name: "", timeNs: 0n, attributes: new Attributes() };
  while (wire.more) {
    const tag = wire.varint();
    if (tag === EVENT.attribute) readAttribute(wire, event.attributes, batch);
    else if (tag === EVENT.time) event.timeNs = wire.fixed64();
    else if (tag === EVENT.name) event.name = wire.string();
    else wire.skip(tag);
  }
  span.events.push(event);
}

function readLink(wire: WireReader, span: SpanRecord, batch: Batch): void {
  batch.countItem();
  const link = { traceId: "", spanId: "", attributes: new Attributes() };
  while (wire.more) {
    const tag = wire.varint();
    if (tag === LINK.attribute) readAttribute(wire, link.attributes, batch);
    else if (tag === LINK.traceId) link.traceId = optionalId(wire.bytesAs("hex"), TRACE_ID_LENGTH);
    else if (tag === LINK.spanId) link.spanId = optionalId(wire.bytesAs("hex"), SPAN_ID_LENGTH);
    else wire.skip(tag);
  }
  span.links.push(link);
}

function readStatus(wire: WireReader, span: SpanRecord): void {
  while (wire.more) {
    const tag = wire.varint();
    if (tag === STATUS.message) span.statusMessage = wire.string();
    else if (tag === STATUS.code) span.statusCode = wire.varint();
    else wire.skip(tag);
  }
}

export function readLog(wire: WireReader, resource: Attributes, scope: Scope, batch: Batch): LogRecord {
  const log = blankLog(resource, scope);
  let observedNs = 0n;
  while (wire.more) {
    const tag = wire.varint();
    if (tag === LOG.attribute) readAttribute(wire, log.attributes, batch);
    else if (tag === LOG.time) log.timeNs = wire.fixed64();
    else if (tag === LOG.observedTime) observedNs = wire.fixed64();
    else if (tag === LOG.severityNumber) log.severityNumber = wire.varint();
    else if (tag === LOG.severityText) log.severityText = wire.string();
    else if (tag === LOG.body) log.body = readText(wire, batch);
    else if (tag === LOG.droppedAttributes) log.droppedAttributes = wire.varint();
    else if (tag === LOG.flags) log.flags = wire.fixed32();
    else if (tag === LOG.traceId) log.traceId = optionalId(wire.bytesAs("hex"), TRACE_ID_LENGTH);
    else if (tag === LOG.spanId) log.spanId = optionalId(wire.bytesAs("hex"), SPAN_ID_LENGTH);
    else if (tag === LOG.eventName) log.eventName = wire.string();
    else wire.skip(tag);
  }
  log.timeNs ||= observedNs;
  return log;
}
