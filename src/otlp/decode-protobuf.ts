import { Attributes } from "./attributes.ts";
import { Batch, DecodeError, RecordError } from "./batch.ts";
import { LOG, readLog, readSpan, SPAN } from "./protobuf-records.ts";
import { readAttribute } from "./protobuf-values.ts";
import type { Scope, Signal } from "./record.ts";
import { WrongSignalError } from "./signals.ts";
import { delimited, WireReader } from "./wire-reader.ts";

// Traces and logs have the same envelope: request, resource group, scope group, records.
const RESOURCE_GROUP = delimited(1);
const HEADER = delimited(1);
const MEMBER = delimited(2);
const RESOURCE_ATTRIBUTE = delimited(1);
const SCOPE = { name: delimited(1), version: delimited(2) };

/** Tags that occur in one signal's records only. */
const TELLTALES = new Map<number, Signal>([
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
    each(new WireReader(body), RESOURCE_GROUP, (resourceGroup) => {
      batch.countItem();
      const resource = readResource(resourceGroup, batch);
      each(resourceGroup, MEMBER, (scopeGroup) => {
        const scope = readScope(scopeGroup);
        each(scopeGroup, MEMBER, (record) => {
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

/** The signal of a request's first record, for a file, which does not say. */
export function signalOfProtobuf(body: Buffer): Signal {
  let signal: Signal | undefined;
  try {
    each(new WireReader(body), RESOURCE_GROUP, (resourceGroup) =>
      each(resourceGroup, MEMBER, (scopeGroup) =>
        each(scopeGroup, MEMBER, (record) => {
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
      if (TELLTALES.has(tag)) return TELLTALES.get(tag);
      wire.skip(tag);
    }
  } catch {
    // Reading the record reports what is wrong with it.
  }
  return undefined;
}

/** Visits the nested messages with one tag. Fields may come in any order, so each kind gets a pass of its own. */
function each(message: WireReader, wanted: number, visit: (field: WireReader) => void): void {
  for (const wire = message.fork(); wire.more; ) {
    const tag = wire.varint();
    if (tag === wanted) visit(wire.message());
    else wire.skip(tag);
  }
}

function readResource(group: WireReader, batch: Batch): Attributes {
  const attributes = new Attributes();
  each(group, HEADER, (wire) => {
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
  each(group, HEADER, (wire) => {
    while (wire.more) {
      const tag = wire.varint();
      if (tag === SCOPE.name) scope.name = wire.string();
      else if (tag === SCOPE.version) scope.version = wire.string();
      else wire.skip(tag);
    }
  });
  return scope;
}
