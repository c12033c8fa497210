import type { Attributes } from "./attributes.ts";
import { Batch, DecodeError, RecordError } from "./batch.ts";
import { optionalId, requiredId, SPAN_ID_LENGTH, TRACE_ID_LENGTH } from "./ids.ts";
import * as field from "./json-fields.ts";
import { parseRequest } from "./parse-json.ts";
import { blankLog, blankSpan, type LogRecord, type Scope, type Signal, type SpanRecord } from "./record.ts";
import { otherSignal, SIGNALS, WrongSignalError } from "./signals.ts";
import { textOf } from "./values.ts";

const KINDS = ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"].map(
  (kind) => `SPAN_KIND_${kind}`,
);
const STATUS_CODES = ["UNSET", "OK", "ERROR"].map((code) => `STATUS_CODE_${code}`);

export const decodeJson = (signal: Signal, body: Buffer): Batch => decodeParsedJson(signal, parseRequest(body));

export function decodeParsedJson(signal: Signal, json: unknown): Batch {
  const names = SIGNALS[signal];
  const readRecord = signal === "span" ? readSpan : readLog;
  const batch = new Batch();
  const objects = (value: unknown, name: string) => field.list(value, name).map((each) => field.object(each, name));
  try {
    const request = field.object(json, "the request");
    if (request[names.resources] == null) rejectMisdirected(request, signal);
    for (const resourceGroup of objects(request[names.resources], names.resources)) {
      const resource = field.attributes(field.object(resourceGroup.resource, "resource").attributes, batch);
      const scopeGroups = objects(resourceGroup[names.scopes], names.scopes);
      const formerGroups = () => objects(resourceGroup[names.formerScopes], names.formerScopes);
      for (const scopeGroup of scopeGroups.length > 0 ? scopeGroups : formerGroups()) {
        const { name, version } = field.object(scopeGroup.scope ?? scopeGroup.instrumentationLibrary, "scope");
        const scope = { name: field.string(name, "scope.name"), version: field.string(version, "scope.version") };
        for (const record of field.list(scopeGroup[names.records] ?? scopeGroup[names.formerRecords], names.records)) {
          batch.add(() => readRecord(field.object(record, "a record"), resource, scope, batch));
        }
      }
    }
  } catch (error) {
    throw error instanceof RecordError ? new DecodeError(`not valid OTLP JSON: ${error.message}`) : error;
  }
  return batch;
}

/** Unknown fields are ignored, so these mistakes would otherwise be accepted as empty requests. */
function rejectMisdirected(request: field.Fields, signal: Signal): void {
  if (request[SIGNALS[otherSignal(signal)].resources]) throw new WrongSignalError(signal);
  if (request.batches) throw new DecodeError("this is a trace from Tempo or Grafana: load it with runlight import");
  if (request.resourceMetrics) throw new DecodeError("this request holds metrics: post it to /v1/metrics");
  if (request.resource_spans || request.resource_logs) {
    throw new DecodeError(`OTLP JSON keys are lowerCamelCase, as in ${SIGNALS[signal].resources}`);
  }
}

const traceIdOf = (json: field.Fields): string => optionalId(field.id(json.traceId, TRACE_ID_LENGTH), TRACE_ID_LENGTH);
const spanId = (value: unknown): string => optionalId(field.id(value, SPAN_ID_LENGTH), SPAN_ID_LENGTH);

function readSpan(json: field.Fields, resource: Attributes, scope: Scope, batch: Batch): SpanRecord {
  const status = field.object(json.status, "status");
  const span = blankSpan(resource, scope);
  span.traceId = requiredId(traceIdOf(json), TRACE_ID_LENGTH, "trace id");
  span.spanId = requiredId(spanId(json.spanId), SPAN_ID_LENGTH, "span id");
  span.parentSpanId = spanId(json.parentSpanId);
  span.traceState = field.string(json.traceState, "traceState");
  span.name = field.string(json.name, "name");
  span.kind = field.enumeration(json.kind, KINDS);
  span.startNs = field.nanos(json.startTimeUnixNano, "startTimeUnixNano");
  span.endNs = field.nanos(json.endTimeUnixNano, "endTimeUnixNano");
  span.attributes = field.attributes(json.attributes, batch);
  span.droppedAttributes = field.count(json.droppedAttributesCount);
  span.flags = field.count(json.flags);
  span.statusCode = field.enumeration(status.code, STATUS_CODES);
  span.statusMessage = field.string(status.message, "status.message");
  span.events = field.list(json.events, "events").map((each) => {
    batch.countItem();
    const event = field.object(each, "an event");
    return {
      name: field.string(event.name, "an event's name"),
      timeNs: field.nanos(event.timeUnixNano, "an event's timeUnixNano"),
      attributes: field.attributes(event.attributes, batch),
    };
  });
  span.links = field.list(json.links, "links").map((each) => {
    batch.countItem();
    const link = field.object(each, "a link");
    return {
      traceId: traceIdOf(link),
      spanId: spanId(link.spanId),
      attributes: field.attributes(link.attributes, batch),
    };
  });
  return span;
}

function readLog(json: field.Fields, resource: Attributes, scope: Scope, batch: Batch): LogRecord {
  const log = blankLog(resource, scope);
  log.traceId = traceIdOf(json);
  log.spanId = spanId(json.spanId);
  log.timeNs =
    field.nanos(json.timeUnixNano, "timeUnixNano") || field.nanos(json.observedTimeUnixNano, "observedTimeUnixNano");
  log.eventName = field.string(json.eventName, "eventName");
  log.severityNumber = field.count(json.severityNumber);
  log.severityText = field.string(json.severityText, "severityText");
  log.body = textOf(field.anyValue(json.body, batch));
  log.attributes = field.attributes(json.attributes, batch);
  log.droppedAttributes = field.count(json.droppedAttributesCount);
  log.flags = field.count(json.flags);
  return log;
}
