/** Reads a row of `stored_records` back into the record that was sent. */
import { Attributes, type Text } from "../otlp/attributes.ts";
import type { TelemetryRecord } from "../otlp/record.ts";
import { LONG_TEXT } from "../otlp/values.ts";
import { eventsIn, linksIn } from "./events-and-links.ts";
import type { RowReader } from "./row-binary/reader.ts";
import { SPAN_ID, WHOLE_CONTENT } from "./views.ts";

/** What `readRecord` reads. For a log, `status` is the severity and `name` the event's. */
export const RECORD_SELECTION = `
  signal, ${SPAN_ID}, name, started_at, status, status_text, body,
  parent_span_id, kind, ended_at, trace_state, events, links,
  flags, dropped_attributes, scope_name, scope_version, resource, attributes, ${WHOLE_CONTENT}, trace_id`;

/** As a decoder gives it, so that a record reads the same as on its arrival. */
function readText(row: RowReader): Text {
  const bytes = row.bytes();
  return bytes.length < LONG_TEXT ? bytes.toString() : bytes;
}

export function readRecord(row: RowReader): TelemetryRecord {
  const pairs = () => row.list((): [string, Text] => [row.string(), readText(row)]);
  const [signal, spanId, name] = [row.string(), row.string(), row.string()];
  const [startNs, status, statusText, body] = [row.int64(), row.uint8(), row.string(), readText(row)];
  const spanFields = {
    parentSpanId: row.string(),
    kind: row.uint8(),
    endNs: row.int64(),
    traceState: row.string(),
    events: eventsIn(row.string()),
    links: linksIn(row.string()),
  };
  const shared = {
    spanId,
    flags: row.uint32(),
    droppedAttributes: row.uint32(),
    scope: { name: row.string(), version: row.string() },
    resource: new Attributes(pairs()),
    attributes: new Attributes([...pairs(), ...pairs()]),
    traceId: row.string(),
  };
  return signal === "span"
    ? { signal, ...shared, ...spanFields, name, startNs, statusCode: status, statusMessage: statusText }
    : {
        signal: "log",
        ...shared,
        timeNs: startNs,
        eventName: name,
        severityNumber: status,
        severityText: statusText,
        body,
      };
}
