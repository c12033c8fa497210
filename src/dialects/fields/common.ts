/** Reads the fields that every observation has, whatever its kind. */
import { crc32 } from "node:zlib";
import { RUNLIGHT } from "../../contract/attributes.ts";
import { FLAG_PARENT_IS_REMOTE, type LogRecord, SPAN_KIND, type TelemetryRecord } from "../../otlp/record.ts";
import type { CommonFields } from "../../runs/observation.ts";
import { type Dialect, eventNameOf } from "../dialect.ts";
import { addFlaw } from "./conversation.ts";
import { errorOf, loggedExceptionOf } from "./errors.ts";
import { metadataOf } from "./run-metadata.ts";

const EARLIEST = Date.UTC(2000, 0);
const LATEST = Date.UTC(2200, 0);
const FLAG_KNOWS_REMOTE = 0x100;

/** The result is exact to the microsecond, which is all the precision that a double has for an epoch time. */
export function millisecondsOf(nanoseconds: bigint): number | undefined {
  const milliseconds = Number(nanoseconds / 1000n) / 1000;
  return milliseconds >= EARLIEST && milliseconds < LATEST ? milliseconds : undefined;
}

/** A log record has no id, so one is derived from its content. A record that is sent again gets the same id. */
function idOfLog(log: LogRecord): string {
  let sum = crc32(log.body, crc32(log.spanId + log.eventName));
  for (const [key, value] of log.attributes) sum = (sum + crc32(value, crc32(key))) >>> 0;
  return log.timeNs.toString(16).padStart(16, "0") + sum.toString(16).padStart(8, "0");
}

export function commonFieldsOf(record: TelemetryRecord, dialect: Dialect, version: number): CommonFields {
  const isSpan = record.signal === "span";
  const names = dialect.namesIn(record.attributes.layout);
  const common: CommonFields = {
    version,
    id: isSpan ? record.spanId : idOfLog(record),
    parent: (isSpan ? record.parentSpanId : record.spanId) || undefined,
    name: isSpan ? record.name : eventNameOf(record),
    scope: record.scope.name,
    dialect: dialect.name,
    start: millisecondsOf(isSpan ? record.startNs : record.timeNs),
    facts: metadataOf(record, names),
    error: errorOf(record, names),
    logged: loggedExceptionOf(record),
  };
  if (isSpan) {
    common.end = record.endNs >= record.startNs ? millisecondsOf(record.endNs) : undefined;
    // Older senders set no flags. For them, the parent of a server or consumer span is assumed to be remote.
    const receives = record.kind === SPAN_KIND.server || record.kind === SPAN_KIND.consumer;
    const isRemote = record.flags & FLAG_PARENT_IS_REMOTE || (receives && !(record.flags & FLAG_KNOWS_REMOTE));
    if (isRemote && common.parent) common.remote = true;
    if (record.attributes.has(RUNLIGHT.runId)) common.opensRun = true;
  } else {
    common.log = true;
  }
  if (common.start === undefined || (isSpan && common.end === undefined)) addFlaw(common, "bad_time");
  if (record.droppedAttributes > 0) addFlaw(common, "dropped_attributes");
  if (record.attributes.boolean(RUNLIGHT.cancelled)) common.stopped = "cancelled";
  return common;
}

/** The milliseconds from the record's start to an ISO 8601 time, which may be in quotes. */
export function millisecondsUntil({ start }: CommonFields, time: string | undefined): number | undefined {
  const elapsed = Date.parse(time?.replaceAll('"', "") ?? "") - (start ?? Number.NaN);
  return elapsed >= 0 ? Math.round(elapsed) : undefined;
}
