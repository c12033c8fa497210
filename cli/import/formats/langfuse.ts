/**
 * Langfuse's observations and traces: a trace's download, a table's export, an export to blob storage, or a reply of
 * its API. An observation becomes the span that Langfuse's SDK would have sent. A trace is not an observation there,
 * and may come in another file, so the root span of each is made at the end of the import.
 */
import { GEN_AI } from "../../../src/contract/attributes.ts";
import { asArray, isObject, type JsonObject } from "../../../src/dialects/content/json.ts";
import { Attributes } from "../../../src/otlp/attributes.ts";
import { blankSpan, type SpanRecord, STATUS } from "../../../src/otlp/record.ts";
import { optionalTime, textOf, timeOf } from "./fields.ts";
import { type Format, readEach } from "./format.ts";
import {
  figuresOf,
  metadataPart,
  objectOf,
  type Row,
  rowOf,
  spanIdOf,
  traceIdOf,
  unquoted,
} from "./langfuse-fields.ts";

interface Trace {
  name?: string;
  attributes: Attributes;
  resource: Attributes;
  /** The time that its observations cover. It is set once one of them has been read. */
  range?: { startNs: bigint; endNs: bigint };
  /** How many observations are directly below the trace. If none is, the export holds only a part of it. */
  children: number;
  /** The status of the last of those. */
  status?: Pick<SpanRecord, "statusCode" | "statusMessage">;
  hasAgent?: boolean;
}

/** Of the attributes that a span was sent with, these say what Langfuse's own fields do not. */
const KEPT_ATTRIBUTE = /^(?:gen_ai\.(?!usage\.)|error\.|runlight\.|http\.response\.status_code$)/;
const TYPE = "langfuse.observation.type";
const SCOPE = "langfuse-export";

const isObservation = (row: Row): boolean => Boolean(row("traceId") && row("type") && row("id"));
const isTrace = (row: Row): boolean =>
  Boolean(row("id") && row("timestamp") && !row("traceId", "dataType")) &&
  row("tags", "bookmarked", "htmlPath") !== undefined;
const rootIdOf = (traceId: string): string => spanIdOf(`trace ${traceId}`);

export function createLangfuse(): Format {
  const traces = new Map<string, Trace>();
  const traceWith = (id: string): Trace => {
    const trace = traces.get(id) ?? { attributes: new Attributes(), resource: new Attributes(), children: 0 };
    traces.set(id, trace);
    return trace;
  };

  return {
    read(value) {
      const items = asArray(value.data ?? value.traces ?? [value.trace ?? value]).filter(isObject);
      const nested = [...new Set([value, ...items])].flatMap((item) => asArray(item.observations));
      const rows = items.map(rowOf);
      const observations = [...rows, ...nested.map(rowOf)].filter(isObservation);
      const described = rows.filter(isTrace);
      if (observations.length + described.length === 0) return undefined;

      for (const row of described) describe(traceWith(traceIdOf(row("id"))), row);
      const reading = readEach(observations, (row) => {
        const span = readObservation(row);
        include(traceWith(span.traceId), span, row);
        return span;
      });
      return { ...reading, isDeferred: described.length > 0 };
    },
    finish() {
      const records = [...traces].flatMap(([id, trace]) => (trace.children > 0 ? rootSpanOf(id, trace) : []));
      const isWithoutSteps = traces.size > 0 && ![...traces.values()].some((trace) => trace.range);
      const problem = "Langfuse's traces hold no steps: export its observations too, and import both with one command";
      return { records, problem: isWithoutSteps ? problem : undefined };
    },
  };
}

const runAttributes = (row: Row): JsonObject => ({
  "langfuse.user.id": row("userId"),
  "langfuse.session.id": row("sessionId"),
  "langfuse.release": row("release"),
  "langfuse.environment": row("environment") === "default" ? undefined : row("environment"),
});

function readObservation(row: Row): SpanRecord {
  const traceId = traceIdOf(row("traceId"));
  const type = textOf(row("type")).trim().toLowerCase();
  const isError = textOf(row("level")).trim().toUpperCase() === "ERROR";
  const parent = /^true$/i.test(textOf(row("isRootObservation"))) ? undefined : row("parentObservationId");
  const startNs = timeOf(unquoted(row("startTime")), "startTime");
  const counts = { input: row("promptTokens"), output: row("completionTokens"), total: row("totalTokens") };
  const isInTokens = textOf(row("unit") ?? objectOf(row("usage")).unit ?? "TOKENS") === "TOKENS";
  const fields = {
    type,
    level: isError ? "ERROR" : undefined,
    status_message: row("statusMessage"),
    input: row("input"),
    output: row("output"),
    "model.name": row("model", "providedModelName"),
    "model.parameters": row("modelParameters"),
    "prompt.name": row("promptName"),
    "prompt.version": row("promptVersion"),
    completion_start_time: timeText(unquoted(row("completionStartTime"))),
    usage_details: isInTokens ? figuresOf(row("usageDetails"), row("usage"), counts) : undefined,
    cost_details: figuresOf(row("costDetails"), { total: row("totalCost", "calculatedTotalCost") }),
  };
  const metadata = objectOf(row("metadata"));
  // Spans from two instrumentations must stay apart, but the original scope would select that instrumentation's dialect.
  const scope = { name: `${SCOPE} ${textOf(metadataPart(metadata, "scope").name)}`.trim(), version: "" };
  return {
    ...blankSpan(Attributes.of(metadataPart(metadata, "resourceAttributes")), scope),
    traceId,
    spanId: spanIdOf(row("id")),
    parentSpanId: parent ? spanIdOf(parent) : rootIdOf(traceId),
    name: textOf(row("name")),
    startNs,
    endNs: type === "event" ? startNs : optionalTime(unquoted(row("endTime")), "endTime"),
    statusCode: isError ? STATUS.error : STATUS.unset,
    statusMessage: isError ? textOf(row("statusMessage")) : "",
    attributes: Attributes.of({
      ...Object.fromEntries(
        Object.entries(metadataPart(metadata, "attributes")).filter(([key]) => KEPT_ATTRIBUTE.test(key)),
      ),
      ...runAttributes(row),
      ...Object.fromEntries(Object.entries(fields).map(([name, field]) => [`langfuse.observation.${name}`, field])),
    }),
  };
}

function timeText(time: unknown): string | undefined {
  return time == null ? undefined : new Date(Number(timeOf(time, "completionStartTime") / 1_000_000n)).toISOString();
}

function describe(trace: Trace, row: Row): void {
  trace.name = textOf(row("name")) || trace.name;
  const metadata = Object.entries(objectOf(row("metadata"))).filter(([, value]) => typeof value !== "object");
  const attributes = Attributes.of({
    ...Object.fromEntries(metadata.map(([key, value]) => [`langfuse.trace.metadata.${key}`, value])),
    ...runAttributes(row),
  });
  trace.attributes = new Attributes([...trace.attributes, ...attributes]);
}

function include(trace: Trace, span: SpanRecord, row: Row): void {
  trace.range ??= { startNs: span.startNs, endNs: span.startNs };
  for (const time of [span.startNs, span.endNs || span.startNs]) {
    if (time < trace.range.startNs) trace.range.startNs = time;
    if (time > trace.range.endNs) trace.range.endNs = time;
  }
  trace.hasAgent ||= span.attributes.text(TYPE) === "agent" || span.attributes.has(GEN_AI.agentName);
  if (span.parentSpanId !== rootIdOf(span.traceId)) return;
  trace.children++;
  trace.status = { statusCode: span.statusCode, statusMessage: span.statusMessage };
  trace.name ??= textOf(row("traceName")) || undefined;
  if (span.resource.size > 0) trace.resource = span.resource;
  trace.attributes = new Attributes([...Attributes.of(runAttributes(row)), ...trace.attributes]);
}

function rootSpanOf(traceId: string, trace: Trace): SpanRecord {
  const { name, attributes, resource } = trace;
  attributes.set(TYPE, "span");
  // With neither an agent nor a service, the trace's name is all that tells one application's runs from another's.
  const hasService = !(resource.text("service.name") ?? "unknown_service").startsWith("unknown_service");
  if (name && !trace.hasAgent && !hasService) attributes.set(GEN_AI.agentName, name);
  return {
    ...blankSpan(resource, { name: SCOPE, version: "" }),
    ...trace.range,
    // A trace has no status. An only child is the application's own root span, and says how the run ended.
    ...(trace.children === 1 ? trace.status : {}),
    traceId,
    spanId: rootIdOf(traceId),
    name: name ?? "trace",
    attributes,
  };
}
