import { READER_VERSION, read } from "../../src/dialects/read.ts";
import { annotationTargetOf, assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { TooLargeError } from "../../src/otlp/batch.ts";
import { FLAG_PARENT_IS_REMOTE, SPAN_KIND, type TelemetryRecord } from "../../src/otlp/record.ts";
import type { Redactor } from "../../src/redaction/redactor.ts";
import { holdsContent } from "../../src/runs/full-reads.ts";
import { writeEntry } from "../../src/store/batch-summary.ts";
import { type NamedColumns, writeBlock } from "../../src/store/native/block.ts";
import { Strings, UInt32s } from "../../src/store/native/values.ts";
import { targetName } from "../../src/store/pending-links.ts";
import { RecordBlock } from "../../src/store/record-block.ts";
import { recordIdOf } from "../../src/store/record-id.ts";
import { RowWriter } from "../../src/store/row-binary/writer.ts";
import { PENDING_TRACE } from "../../src/store/views.ts";
import type { Manifest, Range } from "../spool/encoded-batch.ts";

/** A shared resource is stored with every row, so rows can far outgrow their request. */
const MAX_REPEATED_BYTES = 256 * 2 ** 20;
/** In place of an observation: no reader made it, and unlike `""` it has not expired. */
const UNREAD = { reader: 0, observation: "{}" };

/** A request's traces, as its manifest will list them. */
interface Traces {
  rooted: Map<string, boolean>;
  partsEnded: Set<string>;
}

/** Makes parcels. Its buffers serve request after request, since fresh memory costs more than filling it. */
export class BatchEncoder {
  readonly #redactor: Redactor;
  #block = new RecordBlock();
  readonly #entries = new RowWriter();
  readonly #observations = new Strings();
  readonly #readers = new UInt32s();
  readonly #standIns = new Strings();

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** `failures` are the exceptions of records that were left out, so that one of them never costs the others. */
  encode(
    records: TelemetryRecord[],
    receivedAt: number,
    out = new RowWriter(),
  ): { payload: Buffer; failures: unknown[] } {
    const traces: Traces = { rooted: new Map(), partsEnded: new Set() };
    const failures: unknown[] = [];
    let hasContent = false;
    try {
      for (const record of records) {
        try {
          hasContent = this.#add(record, receivedAt, traces) || hasContent;
        } catch (error) {
          failures.push(error);
        }
        if (this.#block.resourceBytes + this.#observations.length > MAX_REPEATED_BYTES)
          throw new TooLargeError("the records would take more than 256 MiB to store");
      }
      return { payload: this.#close(out, records.length - failures.length, traces, hasContent), failures };
    } catch (error) {
      this.#block = new RecordBlock();
      this.#entries.clear();
      for (const { data } of [this.#observations, this.#readers, this.#standIns]) data.clear();
      throw error;
    }
  }

  /** Returns whether the record holds content. */
  #add(record: TelemetryRecord, receivedAt: number, traces: Traces): boolean {
    this.#redactor.redact(record);
    const target = annotationTargetOf(record);
    const traceId = target ? PENDING_TRACE : assignTraceId(record);
    const observation = traceId === "" ? undefined : read(record, "recent");
    const json = observation ? JSON.stringify(observation) : "";
    const arrival = {
      record,
      recordId: recordIdOf(record),
      traceId,
      target: target ? targetName(target) : "",
      receivedAt,
    };

    this.#block.add(arrival);
    writeEntry(this.#entries, arrival, READER_VERSION);
    this.#observations.add(json);
    if (!observation) return false;
    traces.rooted.set(traceId, traces.rooted.get(traceId) || mayBeRoot(record));
    if (observation.kind === "agent" || observation.opensRun || observation.remote) traces.partsEnded.add(traceId);
    return holdsContent(observation);
  }

  /** An observation spares the analysis a record's content. Where there is none, it is not worth its room in the table. */
  #close(out: RowWriter, records: number, traces: Traces, storesObservations: boolean): Buffer {
    for (let row = 0; row < records; row++) {
      this.#readers.add(storesObservations ? READER_VERSION : UNREAD.reader);
      if (!storesObservations) this.#standIns.add(UNREAD.observation);
    }
    const columns: NamedColumns = [
      ...this.#block.columns,
      ["reader", this.#readers],
      ["observation", storesObservations ? this.#observations : this.#standIns],
    ];
    const observationBytes = this.#observations.length;
    const last = (bytes: number): Range => [out.length - bytes, out.length];

    writeBlock(out, records, columns);
    const block = last(out.length);
    if (!storesObservations) this.#observations.moveTo(out);
    const observations = last(observationBytes);
    out.raw(this.#entries.bytes());
    const places = { block, observations, entries: last(this.#entries.length) };
    this.#entries.clear();

    const listed: Manifest = { records, traces: [...traces.rooted], partsEnded: [...traces.partsEnded], places };
    const manifest = Buffer.from(JSON.stringify(listed));
    out.raw(manifest);
    out.uint32(0);
    out.uint32(manifest.length);
    return out.bytes();
  }
}

/** Only a hint for when to analyse; the analysis decides what is a root. */
const mayBeRoot = (record: TelemetryRecord): boolean =>
  record.signal === "span" &&
  (record.parentSpanId === "" || (record.flags & FLAG_PARENT_IS_REMOTE) !== 0 || record.kind === SPAN_KIND.server);
