import { type BatchSummary, readEntry, skipEntry } from "../../src/store/batch-summary.ts";
import type { Database } from "../../src/store/database.ts";
import {
  checksumOf,
  loadChecksums,
  loadTraces,
  MAX_TRACE_BYTES,
  MAX_TRACE_RECORDS,
  type RecordSummary,
  type StoredTrace,
  type TraceChecksum,
} from "../../src/store/records.ts";
import { RowReader } from "../../src/store/row-binary/reader.ts";
import { RowWriter } from "../../src/store/row-binary/writer.ts";
import { PENDING_TRACE } from "../../src/store/views.ts";
import { lengthOf } from "../spool/segment-file.ts";
import type { RingBuffer } from "./ring-buffer.ts";
import type { SpillCache } from "./spill-cache.ts";

export const RING_BYTES = 64 * 2 ** 20;
/** Far less than any retention, so that nothing that is taken from here has expired in ClickHouse. */
const RECENT_MS = 3_600_000;
const WRITE_BYTES = 2 ** 19;

/** Where some digests lie in the ring: first all their entries, then all their observations. */
export interface RingSlice {
  position: number;
  entryBytes: number;
}

export function writeSummaries(ring: RingBuffer, digests: BatchSummary[]): RingSlice | undefined {
  const entries = digests.map((digest) => digest.entries);
  const position = ring.write([...entries, ...digests.map((digest) => digest.observations)]);
  if (position === undefined) return undefined;
  return { position, entryBytes: lengthOf(entries) };
}

interface Known {
  /** The position of its first record's shipment. */
  since: number;
  /** For each record, where its entry and its observation begin. */
  offsets: number[];
  /** No more records are expected. */
  finished: boolean;
}

/**
 * The records that this collector stored last, so that a run is seldom read back. ClickHouse stays the authority: a
 * trace is taken from here only if the table's tally of it is the same, and so no other collector added to it and
 * nothing of it was erased.
 *
 * On a busy collector a run lasts longer than the ring holds it, so its earlier records move to the overflow.
 */
export class RecordCache {
  readonly #database: Database;
  readonly #ring: RingBuffer;
  readonly #overflow: SpillCache;
  readonly #reader: RowReader;
  readonly #leaving = new RowWriter();
  /** The traces in the ring, oldest first. */
  readonly #traces = new Map<string, Known>();

  constructor(database: Database, ring: RingBuffer, overflow: SpillCache) {
    this.#database = database;
    this.#ring = ring;
    this.#overflow = overflow;
    this.#reader = new RowReader(ring.bytes);
  }

  add({ position, entryBytes }: RingSlice): void {
    const [entries, observations] = [new RowReader(this.#ring.bytes), this.#reader];
    entries.at = this.#ring.offsetOf(position);
    const end = entries.at + entryBytes;
    observations.at = end;
    const isWhole = this.#whileHeld(position, () => {
      while (entries.at < end) {
        const start = entries.at;
        const traceId = skipEntry(entries);
        if (traceId !== "" && traceId !== PENDING_TRACE) {
          const known = this.#traces.get(traceId) ?? this.#begin(traceId, position);
          known.offsets.push(start, observations.at);
          known.finished = false;
        }
        observations.skip(observations.size());
      }
      return true;
    });
    if (isWhole) this.#makeRoom();
    else for (const traceId of this.#traces.keys()) this.#forget(traceId);
  }

  /** The trace has no open run. It stays for stragglers only as long as the ring holds it. */
  finish(traceId: string): void {
    const known = this.#traces.get(traceId);
    if (known) known.finished = true;
    else this.#overflow.delete(traceId);
  }

  /** Yields each trace that has records, as `loadTraces` would. */
  async *load(traceIds: string[]): AsyncGenerator<StoredTrace> {
    const isKnown = (id: string) => this.#traces.has(id) || this.#overflow.sizeOf(id) > 0;
    const tallies = await loadChecksums(this.#database, traceIds.filter(isKnown));
    const others: string[] = [];
    for (const id of traceIds) {
      const tally = tallies.get(id);
      const records = tally && this.#counted(id, tally);
      if (records) yield { id, records, cut: false };
      else others.push(id);
    }
    yield* loadTraces(this.#database, others);
  }

  #begin(traceId: string, since: number): Known {
    const known = { since, offsets: [], finished: false };
    this.#traces.set(traceId, known);
    return known;
  }

  #forget(traceId: string): void {
    this.#traces.delete(traceId);
    this.#overflow.delete(traceId);
  }

  /** The writer never waits, so unfinished traces leave as soon as they reach the older half of the ring. */
  #makeRoom(): void {
    const parts: [traceId: string, length: number][] = [];
    const write = () => {
      this.#overflow.add(this.#leaving.bytes(), parts.splice(0));
      this.#leaving.clear();
    };
    for (const [traceId, known] of this.#traces) {
      if (!this.#ring.isInOlderHalf(known.since)) break;
      if (known.finished && this.#ring.holds(known.since)) continue;
      const start = this.#leaving.length;
      if (!known.finished && this.#whileHeld(known.since, () => this.#copyOut(known))) {
        parts.push([traceId, this.#leaving.length - start]);
        this.#traces.delete(traceId);
      } else {
        this.#leaving.truncate(start);
        this.#forget(traceId);
      }
      if (this.#leaving.length > WRITE_BYTES) write();
    }
    write();
  }

  /** In the overflow, each record is its observation and then its entry. */
  #copyOut({ offsets }: Known): true {
    const reader = this.#reader;
    for (let i = 0; i < offsets.length; i += 2) {
      reader.at = offsets[i + 1] as number;
      this.#leaving.text(reader.bytes());
      reader.at = offsets[i] as number;
      skipEntry(reader);
      this.#leaving.raw(this.#ring.bytes.subarray(offsets[i], reader.at));
    }
    return true;
  }

  /**
   * The records that the tally counted; more may have come since. `undefined` if it is of other records, or where it
   * takes the table's rules to say which count: in a huge trace, and between two records with one id.
   */
  #counted(traceId: string, tally: TraceChecksum): RecordSummary[] | undefined {
    if (tally.rows > MAX_TRACE_RECORDS || this.#overflow.sizeOf(traceId) > MAX_TRACE_BYTES - RING_BYTES)
      return undefined;
    const known = this.#traces.get(traceId);
    const newer = known && this.#whileHeld(known.since, () => this.#inRing(traceId, known));
    const records = this.#inOverflow(traceId).concat(newer ?? []);
    if (records.length < tally.rows) return undefined;
    // Among all of them: a copy past the tally's count may have replaced an earlier one in the table.
    if (new Set(records.map(({ recordId }) => recordId)).size < records.length) return undefined;
    records.length = tally.rows;
    const oldest = Date.now() - RECENT_MS;
    if (records.some(({ receivedAt }) => receivedAt < oldest) || checksumOf(records) !== tally.checksum)
      return undefined;
    return records.sort((a, b) => (a.recordId < b.recordId ? -1 : 1));
  }

  #inRing(traceId: string, { offsets }: Known): RecordSummary[] {
    const reader = this.#reader;
    const records: RecordSummary[] = [];
    for (let i = 0; i < offsets.length; i += 2) {
      reader.at = offsets[i + 1] as number;
      const observation = reader.string();
      reader.at = offsets[i] as number;
      records.push(readEntry(reader, traceId, observation));
    }
    return records;
  }

  #inOverflow(traceId: string): RecordSummary[] {
    const bytes = this.#overflow.get(traceId);
    const records: RecordSummary[] = [];
    for (const reader = new RowReader(bytes); reader.at < bytes.length; ) {
      records.push(readEntry(reader, traceId, reader.string()));
    }
    return records;
  }

  /** What is overwritten while it is read can make no sense, and then neither a result nor an exception counts. */
  #whileHeld<Result>(position: number, read: () => Result): Result | undefined {
    try {
      const result = this.#ring.holds(position) ? read() : undefined;
      return this.#ring.holds(position) ? result : undefined;
    } catch (error) {
      if (this.#ring.holds(position)) throw error;
      return undefined;
    }
  }
}
