import { Attributes } from "./attributes.ts";
import { Batch, DecodeError, RecordError } from "./batch.ts";
import { LOG, readLog, readSpan, SPAN } from "./protobuf-records.ts";
import { readAttribute } from "./protobuf-values.ts";
import type { Scope, Signal } from "./record.ts";
import { WrongSignalError } from "./signals.ts";
import { delimited, WireReader } from "./wire-reader.ts";

// Traces and logs are nested the same way: request, resource group, scope group, records.
const RESOURCE_GROUP = delimited(1);
const HEADER = delimited(1);
const MEMBER = delimited(2);
const RESOURCE_ATTRIBUTE = delimited(1);
const SCOPE = { name: delimited(1), version: delimited(2) };

/** Tags that occur in one signal's records only. */
const SIGNAL_BY_TAG = new Map<number, Signal>([
  [SPAN.traceId, "span"],
  [SPAN.start, "span"],
  [LOG.time, "log"],
  [LOG.severityNumber, "log"],
  [LOG.attribute, "log"],
  [LOG.observedTime, "log"],
]);

export function decodeProtobuf(signal: Signal, body: Buffer): Batch {
  const batch = new Batch();
  const readRecord = signal === "span" ? readSpan : readLog;
  try {
    forEachMessage(new WireReader(body), RESOURCE_GROUP, (resourceGroup) => {
      batch.countItem();
      const resource = readResource(resourceGroup, batch);
      forEachMessage(resourceGroup, MEMBER, (scopeGroup) => {
        const scope = readScope(scopeGroup);
        forEachMessage(scopeGroup, MEMBER, (record) => {
          if (batch.records.length === 0 && (signalOf(record) ?? signal) !== signal) throw new WrongSignalError(signal);
          batch.add(() => readRecord(record, resource, scope, batch));
        });
      });
    });
  } catch (error) {
    throw error instanceof RecordError ? new DecodeError(`not valid OTLP protobuf: ${error.message}`) : error;
  }
  return batch;
}

/**
 * Detects the signal from a request's first record. A file needs this, because it has no URL path to name the signal.
 */
export function signalOfProtobuf(body: Buffer): Signal {
  let signal: Signal | undefined;
  try {
    forEachMessage(new WireReader(body), RESOURCE_GROUP, (resourceGroup) =>
      forEachMessage(resourceGroup, MEMBER, (scopeGroup) =>
        forEachMessage(scopeGroup, MEMBER, (record) => {
          signal ??= signalOf(record);
        }),
      ),
    );
  } catch (error) {
    if (!(error instanceof RecordError)) throw error;
  }
  return signal ?? "span";
}

function signalOf(record: WireReader): Signal | undefined {
  try {
    for (const wire = record.fork(); wire.more; ) {
      const tag = wire.varint();
      if (SIGNAL_BY_TAG.has(tag)) return SIGNAL_BY_TAG.get(tag);
      wire.skip(tag);
    }
  } catch {
    // The error is ignored here, because decoding the record reports it.
  }
  return undefined;
}

/** Visits the nested messages that have one tag. Fields may come in any order, so each tag needs its own pass. */
function forEachMessage(message: WireReader, fieldTag: number, visit: (field: WireReader) => void): void {
  for (const wire = message.fork(); wire.more; ) {
    const tag = wire.varint();
    if (tag === fieldTag) visit(wire.message());
    else wire.skip(tag);
  }
}

function readResource(group: WireReader, batch: Batch): Attributes {
  const attributes = new Attributes();
  forEachMessage(group, HEADER, (wire) => {
    while (wire.more) {
      const tag = wire.varint();
      if (tag === RESOURCE_ATTRIBUTE) readAttribute(wire, attributes, batch);
      else wire.skip(tag);
    }
  });
  return attributes;
}

function readScope(group: WireReader): Scope {
  const scope = { name: "", version: "" };
  forEachMessage(group, HEADER, (wire) => {
    while (wire.more) {
      const tag = wire.varint();
      if (tag === SCOPE.name) scope.name = wire.string();
      else if (tag === SCOPE.version) scope.version = wire.string();
      else wire.skip(tag);
    }
  });
  return scope;
}
