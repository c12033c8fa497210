/**
 * Arize Phoenix's spans. Its UI, REST API and CLI give `{context, span_kind, attributes}`. Its client gives a pandas
 * table with columns such as `context.span_id` and `attributes.llm.model_name`, saved as CSV or JSON.
 */
import { asArray, asObject, isObject, type JsonObject } from "../../../src/dialects/content/json.ts";
import { Attributes, parseJson } from "../../../src/otlp/attributes.ts";
import { RecordError } from "../../../src/otlp/batch.ts";
import { blankSpan, type SpanRecord } from "../../../src/otlp/record.ts";
import { figureOf, optionalSpanId, optionalTime, spanIdOf, statusOf, textOf, timeOf, traceIdOf } from "./fields.ts";
import { type Format, readEach } from "./format.ts";
import { inferScopes, NO_SCOPE } from "./missing-scopes.ts";
import { otlp } from "./otlp.ts";
import { eventsOf } from "./python-console.ts";
import { parsePythonLiteral } from "./python-literal.ts";

const PREFIX = "attributes.";
/** These were sent as JSON text, which Phoenix has parsed. */
const JSON_ATTRIBUTE = /^(?:tool\.parameters|llm\.prompt_template\.variables|.*\.document\.metadata)$/;
/** These are text, even if they hold what Python printed. */
const TEXT_ATTRIBUTE = /\.(?:value|description|template)$/;
const FIGURE_ATTRIBUTE = /\.llm\.(?:token_count|cost)\./;

export const phoenix: Format = {
  read(value) {
    const rows = rowsOf(value);
    // The route /spans/otlpv1 gives OTLP's spans without the request around them.
    if (rows.some((row) => "start_time_unix_nano" in row))
      return otlp.read({ resource_spans: [{ scope_spans: [{ spans: rows }] }] });
    if (!rows.some((row) => "context.trace_id" in row || (isObject(row.context) && "span_kind" in row)))
      return undefined;
    const reading = readEach(rows, readSpan);
    inferScopes(reading.records);
    return reading;
  },
};

function rowsOf(value: JsonObject): JsonObject[] {
  // These two are what `DataFrame.to_json` writes by default, and with orient="split".
  if (isObject(value["context.trace_id"])) {
    const columns = Object.entries(value);
    return Object.keys(value["context.trace_id"]).map((index) =>
      Object.fromEntries(columns.map(([name, cells]) => [name, asObject(cells)[index]])),
    );
  }
  const { columns } = value;
  if (Array.isArray(columns))
    return asArray(value.data).map((row) => Object.fromEntries(columns.map((name, at) => [name, asArray(row)[at]])));
  return asArray(value.data ?? value.spans ?? [value]).map(asObject);
}

function readSpan(row: JsonObject): SpanRecord {
  const context = asObject(row.context);
  const values: JsonObject = {};
  for (const [key, value] of Object.entries(asObject(row.attributes))) flatten(key, value, values);
  for (const [column, cell] of Object.entries(row)) {
    if (!column.startsWith(PREFIX)) continue;
    flatten(column.slice(PREFIX.length), typeof cell === "string" ? parseCell(column, cell) : cell, values);
  }
  const kind = textOf(row.span_kind).trim().toUpperCase();
  if (kind && kind !== "UNKNOWN") values["openinference.span.kind"] ??= kind;

  const parentSpanId = optionalSpanId(row.parent_id);
  // A spreadsheet turns an id such as 1234567890e12345 into a number.
  if (!parentSpanId && /\de\+\d/i.test(textOf(row.parent_id)))
    throw new RecordError("parent_id was rounded like a number");
  return {
    ...blankSpan(Attributes.of({ "service.name": values["service.name"] }), NO_SCOPE),
    traceId: traceIdOf(context.trace_id ?? row["context.trace_id"]),
    spanId: spanIdOf(context.span_id ?? row["context.span_id"]),
    parentSpanId,
    name: textOf(row.name),
    startNs: timeOf(row.start_time, "start_time"),
    endNs: optionalTime(row.end_time, "end_time"),
    statusCode: statusOf(row.status_code),
    statusMessage: textOf(row.status_message),
    attributes: Attributes.of(values),
    events: eventsOf(typeof row.events === "string" ? parsePythonLiteral(row.events) : row.events),
  };
}

function parseCell(column: string, cell: string): unknown {
  if (FIGURE_ATTRIBUTE.test(column) && cell[0] !== "{") return figureOf(cell, column);
  // A cell that is valid JSON was text all along, because Python prints a dictionary with single quotes.
  return TEXT_ATTRIBUTE.test(column) || parseJson(cell) !== undefined ? cell : (parsePythonLiteral(cell) ?? cell);
}

/** Phoenix nests attributes by the dots in their names. This restores the names that were sent. */
function flatten(key: string, value: unknown, values: JsonObject): void {
  const isNested = isObject(value) ? !JSON_ATTRIBUTE.test(key) : asArray(value).some(isObject);
  // Both `metadata` as JSON and attributes such as `metadata.user` end up in one object, so it is given in both forms.
  if (!isNested || key === "metadata") values[key] = value;
  if (isNested) for (const [name, inner] of Object.entries(value as object)) flatten(`${key}.${name}`, inner, values);
}
