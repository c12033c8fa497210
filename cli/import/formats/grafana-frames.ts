/**
 * Grafana's data frames, from a panel's or the query inspector's JSON, or from /api/ds/query. A trace is a table with
 * a row for each span, stored by column. Times are in milliseconds.
 */
import { asArray, asObject, type JsonObject, parseIfJson } from "../../../src/dialects/content/json.ts";
import { blankSpan, type SpanRecord } from "../../../src/otlp/record.ts";
import {
  endAfter,
  kindOf,
  optionalSpanId,
  optionalTraceId,
  spanIdOf,
  statusOf,
  textOf,
  timeOf,
  toMicrosecond,
  traceIdOf,
} from "./fields.ts";
import { type Format, readEach } from "./format.ts";
import { attributesOfTags, eventsOfLogs, resourceOf, restoreFields } from "./span-tags.ts";

export const grafanaFrames: Format = {
  read(value) {
    const results = Object.values(asObject(asObject(value.response ?? value).results));
    const frames = [value, ...asArray(value.series), ...results.flatMap((result) => asArray(asObject(result).frames))]
      .map(asObject)
      .filter((frame) => Array.isArray(asObject(frame.schema ?? frame).fields));
    // A trace comes with further frames, such as those of its node graph.
    return frames.length > 0 ? readEach(frames.flatMap(spanRowsOf), readSpan) : undefined;
  },
};

function spanRowsOf(frame: JsonObject): JsonObject[] {
  const stored = asArray(asObject(frame.data).values);
  const columns = asArray(asObject(frame.schema ?? frame).fields)
    .map(asObject)
    .map(({ name, values }, index) => ({ name: textOf(name), values: asArray(stored[index] ?? values) }));
  const names = columns.find(({ name }) => name === "operationName")?.values ?? [];
  return names.map((_, row) => Object.fromEntries(columns.map(({ name, values }) => [name, values[row]])));
}

function readSpan(row: JsonObject): SpanRecord {
  const scope = { name: textOf(row.instrumentationLibraryName), version: textOf(row.instrumentationLibraryVersion) };
  const startNs = toMicrosecond(timeOf(row.startTime, "startTime"));
  const parentSpanId = optionalSpanId(row.parentSpanID);
  return restoreFields({
    ...blankSpan(resourceOf(row.serviceName, row.serviceTags), scope),
    traceId: traceIdOf(row.traceID),
    spanId: spanIdOf(row.spanID),
    parentSpanId,
    traceState: textOf(row.traceState),
    name: textOf(row.operationName),
    kind: kindOf(row.kind),
    startNs,
    endNs: endAfter(startNs, row.duration, 1000),
    statusCode: statusOf(row.statusCode),
    statusMessage: textOf(row.statusMessage),
    attributes: attributesOfTags(row.tags),
    events: eventsOfLogs(row.logs),
    links: asArray(parseIfJson(row.references))
      .map(asObject)
      .map(({ traceID, spanID, tags }) => ({
        traceId: optionalTraceId(traceID),
        spanId: optionalSpanId(spanID),
        attributes: attributesOfTags(tags),
      }))
      .filter((link) => link.spanId !== parentSpanId),
  });
}
