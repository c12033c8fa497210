/** Jaeger's JSON, from its UI and /api/traces: `{data: [{spans, processes}]}`, or one such trace, or one span. */
import { asArray, asObject, type JsonObject } from "../../../src/dialects/content/json.ts";
import { Attributes } from "../../../src/otlp/attributes.ts";
import { blankSpan, type SpanRecord } from "../../../src/otlp/record.ts";
import { endAfter, optionalSpanId, optionalTraceId, spanIdOf, textOf, timeOf, traceIdOf } from "./fields.ts";
import { type Format, readEach } from "./format.ts";
import { NO_SCOPE } from "./missing-scopes.ts";
import { attributesOfTags, eventsOfLogs, resourceOf, restoreFields } from "./span-tags.ts";

export const jaeger: Format = {
  read(value) {
    const [error] = asArray(value.errors).map((each) => textOf(asObject(each).msg));
    const problem = error ? `Jaeger answered with an error: ${error}` : undefined;
    const spans = (Array.isArray(value.data) ? value.data : [value]).map(asObject).flatMap((trace) =>
      asArray(trace.spans ?? [trace])
        .map(asObject)
        .map((span) => ({ span, process: span.process ?? asObject(trace.processes)[textOf(span.processID)] })),
    );
    if (!spans.some(({ span }) => "spanID" in span && "operationName" in span))
      return problem ? { records: [], problem } : undefined;
    const reading = readEach(spans, ({ span, process }) => readSpan(span, asObject(process)));
    return { ...reading, problem: reading.problem ?? problem };
  },
};

function readSpan(json: JsonObject, process: JsonObject): SpanRecord {
  const traceId = traceIdOf(json.traceID);
  const references = asArray(json.references)
    .map(asObject)
    .map((each) => ({
      type: each.refType,
      traceId: optionalTraceId(each.traceID),
      spanId: optionalSpanId(each.spanID),
    }));
  // Jaeger shows a span that only follows from another in its trace as that span's child.
  const inTrace = references.filter((reference) => reference.traceId === traceId);
  const parent = inTrace.find(({ type }) => type === "CHILD_OF") ?? inTrace[0];
  const startNs = timeOf(json.startTime, "startTime");
  return restoreFields({
    ...blankSpan(resourceOf(process.serviceName, process.tags), NO_SCOPE),
    traceId,
    spanId: spanIdOf(json.spanID),
    parentSpanId: parent?.spanId ?? optionalSpanId(json.parentSpanID),
    name: textOf(json.operationName),
    startNs,
    endNs: endAfter(startNs, json.duration),
    attributes: attributesOfTags(json.tags),
    events: eventsOfLogs(json.logs),
    links: references
      .filter((reference) => reference !== parent)
      .map((link) => ({ traceId: link.traceId, spanId: link.spanId, attributes: new Attributes() })),
  });
}
