import type { Database } from "../../src/store/database.ts";
import { type Digest, readEntry, skipEntry } from "../../src/store/digest.ts";
import {
  checksumOf,
  loadTraces,
  MAX_TRACE_RECORDS,
  type RecordSummary,
  type StoredTrace,
  type Tally,
  tallyTraces,
} from "../../src/store/records.ts";
import { RowReader } from "../../src/store/row-binary/reader.ts";
import { lengthOf } from "../spool/segment-file.ts";
import type { Ring } from "./ring.ts";

export const RECENT_BYTES = 64 * 2 ** 20;
/** Far less than any retention, so that nothing that is taken from here has expired in ClickHouse. */
const RECENT_MS = 3_600_000;

/** Where some digests lie in the ring: first all their entries, then all their observations. */
export interface Shipment {
  position: number;
  entryBytes: number;
}

export function writeShipment(ring: Ring, digests: Digest[]): Shipment | undefined {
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
}

/**
 * The records that this collector stored last, so that a run is seldom read back. ClickHouse stays the authority: a
 * trace is taken from here only if the table's tally of it is the same, and so no other collector added to it and
 * nothing of it was erased.
 */
export class RecentRecords {
  readonly #database: Database;
  readonly #ring: Ring;
  readonly #reader: RowReader;
  /** Oldest first. */
  readonly #traces = new Map<string, Known>();

  constructor(database: Database, ring: Ring) {
    this.#database = database;
    this.#ring = ring;
    this.#reader = new RowReader(ring.bytes);
  }

  add({ position, entryBytes }: Shipment): void {
    const [entries, observations] = [new RowReader(this.#ring.bytes), this.#reader];
    entries.at = this.#ring.offsetOf(position);
    const end = entries.at + entryBytes;
    observations.at = end;
    const isWhole = this.#whileHeld(position, () => {
      while (entries.at < end) {
        const start = entries.at;
        const traceId = skipEntry(entries);
        const known = this.#traces.get(traceId) ?? this.#begin(traceId, position);
        known.offsets.push(start, observations.at);
        observations.skip(observations.size());
      }
      return true;
    });
    for (const [traceId, { since }] of this.#traces) {
      if (isWhole && this.#ring.holds(since)) break;
      this.#traces.delete(traceId);
    }
  }

  /** Yields each trace that has records, as `loadTraces` would. */
  async *load(traceIds: string[]): AsyncGenerator<StoredTrace> {
    const candidates = new Map<string, { known: Known; count: number }>();
    const others: string[] = [];
    for (const id of traceIds) {
      const known = this.#traces.get(id);
      if (known) candidates.set(id, { known, count: known.offsets.length / 2 });
      else others.push(id);
    }
    const tallies = await tallyTraces(this.#database, [...candidates.keys()]);
    for (const [id, { known, count }] of candidates) {
      const tally = tallies.get(id);
      // Records may have been stored while the query ran, but none may be missing.
      const records = tally && tally.rows >= count && this.#whileHeld(known.since, () => this.#read(id, known, tally));
      if (records) yield { id, records, cut: false };
      else others.push(id);
    }
    yield* loadTraces(this.#database, others);
  }

  #begin(traceId: string, since: number): Known {
    const known = { since, offsets: [] };
    this.#traces.set(traceId, known);
    return known;
  }

  /**
   * The records that the tally counted. `undefined` if it is of other records, or where it takes the table's rules to
   * say which count: in a huge trace, and between two records with one id.
   */
  #read(traceId: string, { offsets }: Known, tally: Tally): RecordSummary[] | undefined {
    if (tally.rows > Math.min(offsets.length / 2, MAX_TRACE_RECORDS)) return undefined;
    const reader = this.#reader;
    const oldest = Date.now() - RECENT_MS;
    const records: RecordSummary[] = [];
    for (let i = 0; i < tally.rows; i++) {
      reader.at = offsets[2 * i + 1] as number;
      const observation = reader.string();
      reader.at = offsets[2 * i] as number;
      records.push(readEntry(reader, traceId, observation));
    }
    records.sort((a, b) => (a.recordId < b.recordId ? -1 : 1));
    const isUsable = records.every(
      ({ receivedAt, recordId }, i) => receivedAt >= oldest && (i === 0 || recordId !== records[i - 1]?.recordId),
    );
    return isUsable && checksumOf(records) === tally.checksum ? records : undefined;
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
