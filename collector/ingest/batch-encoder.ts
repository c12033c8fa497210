import { READER_VERSION, read } from "../../src/dialects/read.ts";
import { annotationTargetOf, assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { TooLargeError } from "../../src/otlp/batch.ts";
import { FLAG_PARENT_IS_REMOTE, SPAN_KIND, type TelemetryRecord } from "../../src/otlp/record.ts";
import type { Redactor } from "../../src/redaction/redactor.ts";
import type { Observation } from "../../src/runs/observation.ts";
import { writeEntry } from "../../src/store/batch-summary.ts";
import { writeBlock } from "../../src/store/native/block.ts";
import { Strings } from "../../src/store/native/values.ts";
import { targetName } from "../../src/store/pending-links.ts";
import { RecordBlock } from "../../src/store/record-block.ts";
import { recordIdOf } from "../../src/store/record-id.ts";
import { RowWriter } from "../../src/store/row-binary/writer.ts";
import { PENDING_TRACE } from "../../src/store/views.ts";
import { endBatch, type Range } from "../spool/encoded-batch.ts";

/** A shared resource is stored with every row, so rows can far outgrow their request. */
const MAX_REPEATED_BYTES = 256 * 2 ** 20;

/** A request's traces, as its manifest will list them. */
interface Traces {
  rooted: Map<string, boolean>;
  partsEnded: Set<string>;
  /** The hash of the last resource that was written in full for each trace. */
  resources: Map<string, string | undefined>;
}

/**
 * Redacts, reads and encodes a request's records for the spool. Its buffers are reused, since allocating costs more.
 */
export class BatchEncoder {
  readonly #redactor: Redactor;
  #block = new RecordBlock();
  readonly #entries = new RowWriter();
  readonly #observations = new Strings();

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** A record that throws is left out and its exception is returned in `failures`, so the other records are kept. */
  encode(
    records: TelemetryRecord[],
    receivedAt: number,
    out = new RowWriter(),
    storesObservations = false,
  ): { payload: Buffer; failures: unknown[] } {
    const traces: Traces = { rooted: new Map(), partsEnded: new Set(), resources: new Map() };
    const failures: unknown[] = [];
    try {
      for (const record of records) {
        try {
          this.#add(record, receivedAt, traces, storesObservations);
        } catch (error) {
          failures.push(error);
        }
        if (this.#block.resourceBytes + this.#observations.length > MAX_REPEATED_BYTES)
          throw new TooLargeError("the records would take more than 256 MiB to store");
      }
      return { payload: this.#finish(out, records.length - failures.length, receivedAt, traces), failures };
    } catch (error) {
      this.#block = new RecordBlock();
      this.#entries.clear();
      this.#observations.data.clear();
      throw error;
    }
  }

  #add(record: TelemetryRecord, receivedAt: number, traces: Traces, storesObservation: boolean): void {
    this.#redactor.redact(record);
    const target = annotationTargetOf(record);
    const traceId = target ? PENDING_TRACE : assignTraceId(record);
    const observation = traceId === "" ? undefined : read(record, "recent");
    if (observation?.resource) omitRepeatedResource(observation, traceId, traces);
    const json = observation ? JSON.stringify(observation) : "";
    const received = {
      record,
      recordId: recordIdOf(record),
      traceId,
      target: target ? targetName(target) : "",
      receivedAt,
      observation,
      json,
    };

    this.#block.add(received, storesObservation);
    writeEntry(this.#entries, received, READER_VERSION);
    this.#observations.add(json);
    if (!observation) return;
    traces.rooted.set(traceId, traces.rooted.get(traceId) || mayBeRoot(record));
    if (observation.kind === "agent" || observation.opensRun || observation.remote) traces.partsEnded.add(traceId);
  }

  #finish(out: RowWriter, records: number, receivedAt: number, traces: Traces): Buffer {
    const last = (bytes: number): Range => [out.length - bytes, out.length];
    writeBlock(out, records, this.#block.columns);
    const block = last(out.length);
    const observationBytes = this.#observations.length;
    this.#observations.moveTo(out);
    const observations = last(observationBytes);
    out.raw(this.#entries.bytes());
    const places = { block, observations, entries: last(this.#entries.length) };
    this.#entries.clear();

    return endBatch(out, {
      records,
      receivedAt,
      traces: [...traces.rooted],
      partsEnded: [...traces.partsEnded],
      places,
    });
  }
}

/** An agent span always keeps its resource, so that a run of a large trace can be loaded without the other runs. */
function omitRepeatedResource(observation: Observation, traceId: string, { resources }: Traces): void {
  if (resources.get(traceId) !== observation.resourceHash) resources.set(traceId, observation.resourceHash);
  else if (observation.kind !== "agent") observation.resource = undefined;
}

/** This only decides when to analyse the trace. The analysis itself decides which span is the root. */
const mayBeRoot = (record: TelemetryRecord): boolean =>
  record.signal === "span" &&
  (record.parentSpanId === "" || (record.flags & FLAG_PARENT_IS_REMOTE) !== 0 || record.kind === SPAN_KIND.server);
