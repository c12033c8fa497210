/** A span in Zipkin's JSON, version 2, which is also what Grafana downloads from a Zipkin data source. */
import { asArray, asObject, type JsonObject } from "../../../src/dialects/content/json.ts";
import { Attributes, parseJson } from "../../../src/otlp/attributes.ts";
import { blankSpan, type SpanEvent, type SpanRecord, STATUS } from "../../../src/otlp/record.ts";
import { endAfter, kindOf, optionalSpanId, optionalTime, spanIdOf, textOf, timeOf, traceIdOf } from "./fields.ts";
import { type Format, readEach } from "./format.ts";
import { NO_SCOPE } from "./missing-scopes.ts";
import { resourceOf, restoreFields } from "./span-tags.ts";

export const zipkin: Format = {
  read: (value) =>
    "traceId" in value && ("localEndpoint" in value || ("duration" in value && "timestamp" in value))
      ? readEach([value], readSpan)
      : undefined,
};

function readSpan(json: JsonObject): SpanRecord {
  // The tag `error` marks a failure, and its value is the message.
  const { error, ...tags } = asObject(json.tags);
  const startNs = timeOf(json.timestamp, "timestamp");
  return restoreFields({
    ...blankSpan(resourceOf(asObject(json.localEndpoint).serviceName), NO_SCOPE),
    traceId: traceIdOf(json.traceId),
    spanId: spanIdOf(json.id),
    parentSpanId: optionalSpanId(json.parentId),
    name: textOf(json.name),
    kind: kindOf(json.kind),
    startNs,
    endNs: endAfter(startNs, json.duration),
    statusCode: error === undefined || textOf(error) === "false" ? STATUS.unset : STATUS.error,
    statusMessage: textOf(error).replace(/^(true|false)$/, ""),
    attributes: Attributes.of(tags),
    events: asArray(json.annotations).map(asObject).map(readEvent),
  });
}

/** OpenTelemetry's exporters write an event with attributes as `"name": {…}` or `name|{…}|0`. */
function readEvent({ timestamp, value }: JsonObject): SpanEvent {
  const [, name = textOf(value), json = ""] =
    /^\{?"?([\w.-]+)"?[:|] ?(\{.*?\})(?:\}|\|\d+)?$/s.exec(textOf(value)) ?? [];
  const attributes = asObject(parseJson(json) ?? parseJson(`${json}}`));
  return { name, timeNs: optionalTime(timestamp, "an annotation's timestamp"), attributes: Attributes.of(attributes) };
}
