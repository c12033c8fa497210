import { contentKeysOf } from "../contract/content.ts";
import { Attributes } from "../otlp/attributes.ts";
import { memoizeByLayout } from "../otlp/layout.ts";
import { blankSpan, type TelemetryRecord } from "../otlp/record.ts";
import type { Observation } from "../runs/observation.ts";
import { eventsJson, linksJson } from "./events-and-links.ts";
import { Arrays, type NamedColumns } from "./native/block.ts";
import { LowCardinalityStrings, Pieces } from "./native/dictionaries.ts";
import { NanoTimes, Strings, Times, UInt8s, UInt32s, UInt64s } from "./native/values.ts";
import { expiresAsContent } from "./retention.ts";
import { RowWriter } from "./row-binary/writer.ts";
import { MAX_UNSTORED_BYTES, newMessagesOf, placeholderFor } from "./stored-observation.ts";

/** A record with what the collector worked out on its arrival. */
export interface ReceivedRecord {
  record: TelemetryRecord;
  recordId: string;
  /** The trace that it is stored under. */
  traceId: string;
  /** For a record sent outside its run's trace, `run:ID` or `response:ID`. */
  target: string;
  /** Epoch milliseconds. */
  receivedAt: number;
  /** A record that belongs to no trace has none. */
  observation: Observation | undefined;
  /** The observation as JSON, or `""`. */
  json: string;
}

/** How many of a record's attributes were content, and whether it was more than the pieces take. */
interface AddedContent {
  values: number;
  isLong: boolean;
}

/**
 * ClickHouse sizes the blocks that it reads by their stored bytes. If a row of any size could shrink to a few
 * dictionary indexes, one block would hold a thousand huge prompts, and a query would run out of memory.
 */
const MAX_BYTES_IN_PIECES = 64 * 1024;
const NOT_A_SPAN = blankSpan(new Attributes(), { name: "", version: "" });

const contentFlagsOf = memoizeByLayout((keys) => keys.map((key) => expiresAsContent(key)));

const pairs = () => ({ keys: new LowCardinalityStrings(), values: new Strings() });

/** Builds a Native block of rows for `stored_records`. It is reused for each request, and so are its buffers. */
export class RecordBlock {
  readonly #resource = pairs();
  readonly #attributes = pairs();
  readonly #content = pairs();
  readonly #pieces = new Pieces();
  readonly #piecesOfValue = new Arrays(this.#pieces);
  #lastResource = { attributes: new Attributes(), keys: [] as string[], values: Buffer.alloc(0) as Buffer };

  /** For a log, `status` is the severity and `name` the event's. */
  readonly #columns = {
    trace_id: new Strings(),
    record_id: new Strings(),
    version: new UInt64s(),
    // Left to its default, it would cost the server a quarter more for each block.
    is_deleted: new UInt8s(),
    received_at: new Times(),
    target: new Strings(),
    observed_kind: new LowCardinalityStrings(),
    signal: new LowCardinalityStrings(),
    log_span_id: new Strings(),
    name: new Strings(),
    started_at: new NanoTimes(),
    status: new UInt8s(),
    status_text: new Strings(),
    body: new Strings(),
    parent_span_id: new Strings(),
    kind: new UInt8s(),
    ended_at: new NanoTimes(),
    trace_state: new Strings(),
    events: new Strings(),
    links: new Strings(),
    flags: new UInt32s(),
    dropped_attributes: new UInt32s(),
    scope_name: new LowCardinalityStrings(),
    scope_version: new LowCardinalityStrings(),
    resource: new Arrays(this.#resource.keys, this.#resource.values),
    attributes: new Arrays(this.#attributes.keys, this.#attributes.values),
    content: new Arrays(this.#content.keys, this.#content.values),
    content_pieces: new Arrays(this.#piecesOfValue),
    reader: new UInt32s(),
    observation: new Strings(),
  };

  readonly columns: NamedColumns = Object.entries(this.#columns);

  /** Every row repeats its resource, so these bytes can far outgrow their request. */
  get resourceBytes(): number {
    return this.#resource.keys.length + this.#resource.values.length;
  }

  /** Called for every record received, so it names each column rather than going through a list of them. */
  add(received: ReceivedRecord, storesObservation: boolean): void {
    const { record } = received;
    const isSpan = record.signal === "span";
    const span = isSpan ? record : NOT_A_SPAN;
    // What can throw comes first, so that no column ever has a row that another lacks.
    const events = eventsJson(span.events);
    const links = linksJson(span.links);

    const columns = this.#columns;
    columns.trace_id.add(received.traceId);
    columns.record_id.add(received.recordId);
    columns.version.add(versionOf(received));
    columns.is_deleted.add(0);
    columns.received_at.add(received.receivedAt);
    columns.target.add(received.target);
    columns.observed_kind.add(received.observation?.kind ?? "");
    columns.signal.add(record.signal);
    columns.log_span_id.add(isSpan ? "" : record.spanId);
    columns.name.add(isSpan ? record.name : record.eventName);
    columns.started_at.add(isSpan ? record.startNs : record.timeNs);
    columns.status.add(isSpan ? record.statusCode : record.severityNumber);
    columns.status_text.add(isSpan ? record.statusMessage : record.severityText);
    columns.body.add(isSpan ? "" : record.body);
    columns.parent_span_id.add(span.parentSpanId);
    columns.kind.add(span.kind);
    columns.ended_at.add(span.endNs);
    columns.trace_state.add(span.traceState);
    columns.events.add(events);
    columns.links.add(links);
    columns.flags.add(record.flags);
    columns.dropped_attributes.add(record.droppedAttributes);
    columns.scope_name.add(record.scope.name);
    columns.scope_version.add(record.scope.version);
    this.#addResource(record.resource);
    const content = this.#addAttributes(record.attributes, contentKeysOf(record.scope.name));
    this.#addObservation(received, content, storesObservation);
  }

  /** A record with long content always keeps its observation, because reading that content again would be slow. */
  #addObservation({ observation, json }: ReceivedRecord, content: AddedContent, isWanted: boolean): void {
    const isStored = isWanted || !observation || content.isLong || json.length > MAX_UNSTORED_BYTES;
    this.#columns.reader.add(isStored ? (observation?.version ?? 0) : 0);
    this.#columns.observation.add(isStored ? json : placeholderFor(json.length));
    const messages = isStored ? undefined : newMessagesOf(observation);
    if (messages) {
      this.#pieces.addWhole(JSON.stringify(messages));
      this.#piecesOfValue.end(1);
    }
    this.#columns.content_pieces.end(content.values + (messages ? 1 : 0));
  }

  #addResource(attributes: Attributes): void {
    if (attributes !== this.#lastResource.attributes) {
      const values = new RowWriter(512);
      for (const value of attributes.values()) values.text(value);
      this.#lastResource = { attributes, keys: [...attributes.keys()], values: values.bytes() };
    }
    for (const key of this.#lastResource.keys) this.#resource.keys.add(key);
    this.#resource.values.data.raw(this.#lastResource.values);
    this.#columns.resource.end(attributes.size);
  }

  /** Content has its own column and retention. The start of a long value goes into pieces, and the map has the rest. */
  #addAttributes(attributes: Attributes, contentKeys: ReadonlySet<string> | undefined): AddedContent {
    let contents = 0;
    let room = MAX_BYTES_IN_PIECES;
    const isContent = contentFlagsOf(attributes.layout);
    let index = 0;
    attributes.forEach((value, key) => {
      if (!isContent[index++] && !contentKeys?.has(key)) {
        this.#attributes.keys.add(key);
        this.#attributes.values.add(value);
        return;
      }
      contents++;
      this.#content.keys.add(key);
      if (typeof value === "string") {
        this.#piecesOfValue.end(0);
        this.#content.values.add(value);
        return;
      }
      const cut = Math.min(value.length, room);
      room -= cut;
      this.#piecesOfValue.end(this.#pieces.add(value, cut));
      this.#content.values.add(cut === value.length ? "" : value.subarray(cut));
    });
    this.#columns.attributes.end(attributes.size - contents);
    this.#columns.content.end(contents);
    return { values: contents, isLong: room === 0 };
  }
}

/**
 * Of two records with one id, the one with more attributes wins, and then the earlier. A retry thus changes nothing.
 */
function versionOf({ record, receivedAt }: ReceivedRecord): number {
  const TIME_RANGE = 2 ** 43;
  return Math.min(record.attributes.size, 1000) * TIME_RANGE + (TIME_RANGE - 1 - Math.floor(receivedAt));
}
