import { type BatchSummary, readEntry, skipEntry } from "../../src/store/batch-summary.ts";
import type { Database } from "../../src/store/database.ts";
import {
  checksumOf,
  largeTrace,
  loadChecksums,
  loadTraces,
  MAX_SMALL_TRACE_BYTES,
  MAX_SMALL_TRACE_RECORDS,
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

export const RING_BYTES = 48 * 2 ** 20;
/** This is far shorter than any retention, so a cached record cannot have expired in ClickHouse. */
const MAX_AGE_MS = 3_600_000;
const SPILL_WRITE_BYTES = 2 ** 19;

/** The place of some batch summaries in the ring buffer: first all their entries, then all their observations. */
export interface RingSlice {
  position: number;
  entryBytes: number;
}

export function writeSummaries(ring: RingBuffer, summaries: BatchSummary[]): RingSlice | undefined {
  const entries = summaries.map((summary) => summary.entries);
  const position = ring.write([...entries, ...summaries.map((summary) => summary.observations)]);
  if (position === undefined) return undefined;
  return { position, entryBytes: lengthOf(entries) };
}

interface CachedTrace {
  /** The ring position of the slice that holds its first record. */
  since: number;
  /** For each record, where its entry and its observation begin. */
  offsets: number[];
  /** No more records are expected. */
  finished: boolean;
}

/**
 * Caches the records that this collector stored last, so that a trace seldom has to be read back. ClickHouse stays the
 * source of truth: a cached trace is used only if its row count and checksum match the table's, which shows that no
 * other collector added to it and that nothing was erased.
 *
 * On a busy collector a run outlasts the ring buffer, so the records of open runs move to the spill cache.
 */
export class RecordCache {
  readonly #database: Database;
  readonly #ring: RingBuffer;
  readonly #spill: SpillCache;
  readonly #reader: RowReader;
  readonly #spillBuffer = new RowWriter();
  /** The traces in the ring, oldest first. */
  readonly #traces = new Map<string, CachedTrace>();

  constructor(database: Database, ring: RingBuffer, spill: SpillCache) {
    this.#database = database;
    this.#ring = ring;
    this.#spill = spill;
    this.#reader = new RowReader(ring.bytes);
  }

  add({ position, entryBytes }: RingSlice): void {
    const [entries, observations] = [new RowReader(this.#ring.bytes), this.#reader];
    entries.at = this.#ring.offsetOf(position);
    const end = entries.at + entryBytes;
    observations.at = end;
    const isWhole = this.#unlessOverwritten(position, () => {
      while (entries.at < end) {
        const start = entries.at;
        const traceId = skipEntry(entries);
        if (traceId !== "" && traceId !== PENDING_TRACE) {
          const cached = this.#traces.get(traceId) ?? this.#createEntry(traceId, position);
          cached.offsets.push(start, observations.at);
          cached.finished = false;
        }
        observations.skip(observations.size());
      }
      return true;
    });
    if (isWhole) this.#spillOldTraces();
    else for (const traceId of this.#traces.keys()) this.#evict(traceId);
  }

  /** Marks a trace that has no open run. It stays in the ring buffer for late records, but is never spilled. */
  finish(traceId: string): void {
    const cached = this.#traces.get(traceId);
    if (cached) cached.finished = true;
    else this.#spill.delete(traceId);
  }

  /** Yields each trace that has records, as `loadTraces` would. `onMiss` hears of those that came from the table. */
  async *load(traceIds: string[], onMiss?: (trace: StoredTrace) => void): AsyncGenerator<StoredTrace> {
    const checksums = await loadChecksums(this.#database, traceIds);
    const others: string[] = [];
    for (const id of traceIds) {
      const stored = checksums.get(id);
      if (!stored) continue;
      if (stored.rows > MAX_SMALL_TRACE_RECORDS) {
        this.#evict(id);
        yield largeTrace(id);
        continue;
      }
      const records = this.#verifiedRecords(id, stored);
      if (records) yield { id, records };
      else others.push(id);
    }
    for await (const trace of loadTraces(this.#database, others)) {
      onMiss?.(trace);
      yield trace;
    }
  }

  #createEntry(traceId: string, since: number): CachedTrace {
    const cached = { since, offsets: [], finished: false };
    this.#traces.set(traceId, cached);
    return cached;
  }

  #evict(traceId: string): void {
    this.#traces.delete(traceId);
    this.#spill.delete(traceId);
  }

  /**
   * The writer never waits for readers, so unfinished traces are spilled as soon as they reach the ring's older half.
   */
  #spillOldTraces(): void {
    const parts: [traceId: string, length: number][] = [];
    const write = () => {
      this.#spill.add(this.#spillBuffer.bytes(), parts.splice(0));
      this.#spillBuffer.clear();
    };
    for (const [traceId, cached] of this.#traces) {
      if (!this.#ring.isInOlderHalf(cached.since)) break;
      if (cached.finished && this.#ring.holds(cached.since)) continue;
      const start = this.#spillBuffer.length;
      if (!cached.finished && this.#unlessOverwritten(cached.since, () => this.#copyOut(cached))) {
        parts.push([traceId, this.#spillBuffer.length - start]);
        this.#traces.delete(traceId);
      } else {
        this.#spillBuffer.truncate(start);
        this.#evict(traceId);
      }
      if (this.#spillBuffer.length > SPILL_WRITE_BYTES) write();
    }
    write();
  }

  /** In the spill cache, each record is its observation followed by its entry. */
  #copyOut({ offsets }: CachedTrace): true {
    const reader = this.#reader;
    for (let i = 0; i < offsets.length; i += 2) {
      reader.at = offsets[i + 1] as number;
      this.#spillBuffer.text(reader.bytes());
      reader.at = offsets[i] as number;
      skipEntry(reader);
      this.#spillBuffer.raw(this.#ring.bytes.subarray(offsets[i], reader.at));
    }
    return true;
  }

  /**
   * Returns the cached records that match the table's checksum; newer ones may have arrived since. It returns
   * `undefined` if they do not match, if the trace is large, or if two records share an id, because then only the
   * table can tell which one counts.
   */
  #verifiedRecords(traceId: string, stored: TraceChecksum): RecordSummary[] | undefined {
    if (this.#spill.sizeOf(traceId) > MAX_SMALL_TRACE_BYTES) return undefined;
    const cached = this.#traces.get(traceId);
    const newer = cached && this.#unlessOverwritten(cached.since, () => this.#readFromRing(traceId, cached));
    const records = this.#readFromSpill(traceId).concat(newer ?? []);
    if (records.length < stored.rows) return undefined;
    // All records are checked for duplicates, because a newer copy may have replaced an earlier one in the table.
    if (new Set(records.map(({ recordId }) => recordId)).size < records.length) return undefined;
    records.length = stored.rows;
    if (records.reduce((sum, { observation }) => sum + observation.length, 0) > MAX_SMALL_TRACE_BYTES) return undefined;
    const oldest = Date.now() - MAX_AGE_MS;
    if (records.some(({ receivedAt }) => receivedAt < oldest) || checksumOf(records) !== stored.checksum)
      return undefined;
    return records.sort((a, b) => (a.recordId < b.recordId ? -1 : 1));
  }

  #readFromRing(traceId: string, { offsets }: CachedTrace): RecordSummary[] {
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

  #readFromSpill(traceId: string): RecordSummary[] {
    const bytes = this.#spill.get(traceId);
    const records: RecordSummary[] = [];
    for (const reader = new RowReader(bytes); reader.at < bytes.length; ) {
      records.push(readEntry(reader, traceId, reader.string()));
    }
    return records;
  }

  /** Bytes that were overwritten during the read are garbage, so both the result and any exception are discarded. */
  #unlessOverwritten<Result>(position: number, read: () => Result): Result | undefined {
    try {
      const result = this.#ring.holds(position) ? read() : undefined;
      return this.#ring.holds(position) ? result : undefined;
    } catch (error) {
      if (this.#ring.holds(position)) throw error;
      return undefined;
    }
  }
}
