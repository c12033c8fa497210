/** What the console exporters of OpenTelemetry for Python print: one object for each span or log record. */
import { asArray, asObject, isObject, type JsonObject, toText } from "../../../src/dialects/content/json.ts";
import { Attributes } from "../../../src/otlp/attributes.ts";
import { blankLog, blankSpan, type LogRecord, type SpanEvent, type SpanRecord } from "../../../src/otlp/record.ts";
import {
  kindOf,
  optionalSpanId,
  optionalTime,
  optionalTraceId,
  spanIdOf,
  statusOf,
  textOf,
  timeOf,
  traceIdOf,
} from "./fields.ts";
import { type Format, readEach } from "./format.ts";
import { inferScopes, NO_SCOPE } from "./missing-scopes.ts";

export const pythonConsole: Format = {
  read(value) {
    const isSpan = isObject(value.context) && "kind" in value && !("span_kind" in value);
    if (!isSpan && !("severity_number" in value && "body" in value)) return undefined;
    const reading = readEach([value], (json) => (isSpan ? readSpan(json) : readLog(json)));
    inferScopes(reading.records);
    return { ...reading, isPrinted: true };
  },
};

const attributesOf = (json: unknown): Attributes => Attributes.of(asObject(json));

/** Early versions print the resource's attributes with no object around them. */
const resourceOf = (json: unknown): Attributes => attributesOf(asObject(json).attributes ?? json);

export const eventsOf = (json: unknown): SpanEvent[] =>
  asArray(json)
    .map(asObject)
    .map(({ name, timestamp, attributes }) => ({
      name: textOf(name),
      timeNs: optionalTime(timestamp, "an event's timestamp"),
      attributes: attributesOf(attributes),
    }));

function readSpan(json: JsonObject): SpanRecord {
  const [context, status] = [asObject(json.context), asObject(json.status)];
  const traceState = textOf(context.trace_state).matchAll(/\{key=([^,]*), value=([^}]*)\}/g);
  return {
    ...blankSpan(resourceOf(json.resource), NO_SCOPE),
    traceId: traceIdOf(context.trace_id),
    spanId: spanIdOf(context.span_id),
    parentSpanId: optionalSpanId(json.parent_id),
    traceState: Array.from(traceState, ([, key, value]) => `${key}=${value}`).join(","),
    name: textOf(json.name),
    kind: kindOf(json.kind),
    startNs: timeOf(json.start_time, "start_time"),
    endNs: optionalTime(json.end_time, "end_time"),
    statusCode: statusOf(status.status_code),
    statusMessage: textOf(status.description),
    attributes: attributesOf(json.attributes),
    events: eventsOf(json.events),
    links: asArray(json.links)
      .map(asObject)
      .map((link) => ({
        traceId: optionalTraceId(asObject(link.context).trace_id),
        spanId: optionalSpanId(asObject(link.context).span_id),
        attributes: attributesOf(link.attributes),
      })),
  };
}

function readLog(json: JsonObject): LogRecord {
  const { name, version } = asObject(json.instrumentation_scope);
  return {
    ...blankLog(resourceOf(json.resource), { name: textOf(name), version: textOf(version) }),
    traceId: optionalTraceId(json.trace_id),
    spanId: optionalSpanId(json.span_id),
    timeNs: timeOf(json.timestamp ?? json.observed_timestamp, "timestamp"),
    eventName: textOf(json.event_name),
    // Earlier versions print `<SeverityNumber.INFO: 9>`.
    severityNumber: Number(/(\d+)>?$/.exec(textOf(json.severity_number))?.[1] ?? 0),
    severityText: textOf(json.severity_text),
    body: json.body == null ? "" : toText(json.body),
    attributes: attributesOf(json.attributes),
    droppedAttributes: Number(json.dropped_attributes) || 0,
    flags: Number(json.trace_flags) || 0,
  };
}
