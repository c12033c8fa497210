/** Jaeger, Zipkin and Grafana have no place for some of a span's fields, and carry them as tags. */
import { asArray, asObject, parseIfJson } from "../../../src/dialects/content/json.ts";
import { Attributes } from "../../../src/otlp/attributes.ts";
import { type SpanEvent, type SpanRecord, STATUS } from "../../../src/otlp/record.ts";
import { kindOf, optionalTime, statusOf, textOf } from "./fields.ts";

/** Reads a list of `{key, value}`, which Grafana may have turned into text. */
export function attributesOfTags(tags: unknown): Attributes {
  const pairs = asArray(parseIfJson(tags)).map(asObject);
  return Attributes.of(Object.fromEntries(pairs.map(({ key, value }) => [textOf(key), value])));
}

export function resourceOf(service: unknown, tags?: unknown): Attributes {
  const resource = attributesOfTags(tags);
  const name = textOf(service);
  if (name && name !== "OTLPResourceNoServiceName") resource.set("service.name", name);
  return resource;
}

export const eventsOfLogs = (logs: unknown): SpanEvent[] =>
  asArray(parseIfJson(logs))
    .map(asObject)
    .map(({ name, timestamp, fields }) => ({
      name: textOf(name),
      timeNs: optionalTime(timestamp || undefined, "a log's timestamp"),
      attributes: attributesOfTags(fields),
    }));

/** Removes the first of these attributes that is present, and returns its value. */
function take(attributes: Attributes, ...keys: string[]): string | undefined {
  const key = keys.find((each) => attributes.has(each)) ?? "";
  const value = attributes.text(key);
  attributes.delete(key);
  return value;
}

/** Moves such tags back to their fields. A field that has a value keeps it. */
export function restoreFields(span: SpanRecord): SpanRecord {
  const { attributes } = span;
  const name = take(attributes, "otel.scope.name", "otel.library.name");
  const version = take(attributes, "otel.scope.version", "otel.library.version") ?? "";
  if (name) span.scope = { name, version };
  span.kind ||= kindOf(take(attributes, "span.kind"));
  span.traceState ||= take(attributes, "w3c.tracestate") ?? "";
  span.statusCode ||= statusOf(take(attributes, "otel.status_code", "status.code"));
  span.statusMessage ||= take(attributes, "otel.status_description", "status.message") ?? "";
  if (attributes.boolean("error")) {
    span.statusCode ||= STATUS.error;
    attributes.delete("error");
  }
  attributes.delete("internal.span.format");
  for (const event of span.events) {
    event.name ||= take(event.attributes, "event", "message") ?? "";
    // Some versions of Grafana drop an event's name.
    if (event.attributes.has("exception.type") || event.attributes.has("exception.message")) event.name ||= "exception";
  }
  return span;
}
