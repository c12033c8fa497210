import { hash } from "node:crypto";
import type { Text } from "../otlp/attributes.ts";
import type { LogRecord, TelemetryRecord } from "../otlp/record.ts";
import { expiresAsContent } from "./retention.ts";
import { asNanoseconds, asUInt8, asUInt32 } from "./row-binary/ranges.ts";
import { RowWriter } from "./row-binary/writer.ts";

/** Stands where a span has its parent, kind, end, trace state, events and links. */
const NO_SPAN_FIELDS = Buffer.alloc(13);
const bytes = new RowWriter();

/** A log has no id of its own, so it gets a hash of all that it says. */
export const recordIdOf = (record: TelemetryRecord): string =>
  record.signal === "span" ? record.spanId : hashOf(record);

/** These bytes must never change, or a log that is sent again after an upgrade would be stored twice. */
function hashOf(log: LogRecord): string {
  bytes.clear();
  for (const text of [log.signal, log.spanId, log.eventName]) bytes.text(text);
  bytes.int64(asNanoseconds(log.timeNs));
  bytes.uint8(asUInt8(log.severityNumber));
  bytes.text(log.severityText);
  bytes.text(log.body);
  bytes.raw(NO_SPAN_FIELDS);
  bytes.uint32(asUInt32(log.flags));
  bytes.uint32(asUInt32(log.droppedAttributes));
  bytes.text(log.scope.name);
  bytes.text(log.scope.version);
  const attributes = [...log.attributes];
  writePairs([...log.resource]);
  writePairs(attributes.filter(([key]) => !expiresAsContent(key)));
  writePairs(attributes.filter(([key]) => expiresAsContent(key)));
  return hash("sha1", bytes.bytes());
}

function writePairs(pairs: [string, Text][]): void {
  bytes.size(pairs.length);
  for (const [key, value] of pairs) {
    bytes.text(key);
    bytes.text(value);
  }
}
