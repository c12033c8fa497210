import { crc32 } from "node:zlib";
import { RUNLIGHT } from "../../contract/attributes.ts";
import { FLAG_PARENT_IS_REMOTE, type LogRecord, SPAN_KIND, type TelemetryRecord } from "../../otlp/record.ts";
import type { Envelope } from "../../runs/observation.ts";
import { type Dialect, eventNameOf } from "../dialect.ts";
import { addFlaw } from "./conversation.ts";
import { errorOf } from "./errors.ts";
import { factsOf } from "./run-metadata.ts";

const EARLIEST = Date.UTC(2000, 0);
const LATEST = Date.UTC(2200, 0);
const FLAG_KNOWS_REMOTE = 0x100;

/** To the microsecond, which is all that a double holds of an epoch time. */
export function millisecondsOf(nanoseconds: bigint): number | undefined {
  const milliseconds = Number(nanoseconds / 1000n) / 1000;
  return milliseconds >= EARLIEST && milliseconds < LATEST ? milliseconds : undefined;
}

/** A log record has no id of its own. This one is the same for a record that is sent again. */
function idOfLog(log: LogRecord): string {
  let sum = crc32(log.body, crc32(log.spanId + log.eventName));
  for (const [key, value] of log.attributes) sum = (sum + crc32(value, crc32(key))) >>> 0;
  return log.timeNs.toString(16).padStart(16, "0") + sum.toString(16).padStart(8, "0");
}

export function envelopeOf(record: TelemetryRecord, dialect: Dialect, version: number): Envelope {
  const isSpan = record.signal === "span";
  const envelope: Envelope = {
    version,
    id: isSpan ? record.spanId : idOfLog(record),
    parent: (isSpan ? record.parentSpanId : record.spanId) || undefined,
    name: isSpan ? record.name : eventNameOf(record),
    scope: record.scope.name,
    dialect: dialect.name,
    start: millisecondsOf(isSpan ? record.startNs : record.timeNs),
    facts: factsOf(record, dialect.names),
    error: errorOf(record, dialect.names),
  };
  if (isSpan) {
    envelope.end = record.endNs >= record.startNs ? millisecondsOf(record.endNs) : undefined;
    // Older senders set no flags. There, a span that receives a request has its parent in the sender of it.
    const receives = record.kind === SPAN_KIND.server || record.kind === SPAN_KIND.consumer;
    const isRemote = record.flags & FLAG_PARENT_IS_REMOTE || (receives && !(record.flags & FLAG_KNOWS_REMOTE));
    if (isRemote && envelope.parent) envelope.remote = true;
    if (record.attributes.has(RUNLIGHT.runId)) envelope.opensRun = true;
  } else {
    envelope.log = true;
  }
  if (envelope.start === undefined || (isSpan && envelope.end === undefined)) addFlaw(envelope, "bad_time");
  if (record.droppedAttributes > 0) addFlaw(envelope, "dropped_attributes");
  if (record.attributes.boolean(RUNLIGHT.cancelled)) envelope.stopped = "cancelled";
  return envelope;
}

/** From the record's start to an ISO 8601 time, which may be in quotes. */
export function millisecondsUntil({ start }: Envelope, time: string | undefined): number | undefined {
  const elapsed = Date.parse(time?.replaceAll('"', "") ?? "") - (start ?? Number.NaN);
  return elapsed >= 0 ? Math.round(elapsed) : undefined;
}
