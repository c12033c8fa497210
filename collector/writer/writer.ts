import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Storage } from "../../src/store/storage.ts";
import { cycleStart } from "../runtime/cycle.ts";
import type { Metrics } from "../runtime/metrics.ts";
import { type EncodedBatch, withoutRecords } from "../spool/encoded-batch.ts";
import { SEGMENT_BYTES, type Segment, type Spool } from "../spool/spool.ts";
import { insertSegment } from "./insert-segment.ts";

/** The stage after the writer. A segment stays in the spool until this stage is done with its batches. */
export interface BatchConsumer {
  /** The longest time for which it keeps batches on purpose. */
  readonly maxDeferralMs: number;
  /** Applies backpressure. It resolves to false if the writer should stop for now. */
  waitForRoom(): Promise<boolean>;
  /** Takes batches that ClickHouse now has. Their bytes are valid only until this returns. */
  add(batches: EncodedBatch[], acknowledge: () => Promise<void>): Promise<void>;
}

interface WriterOptions {
  spool: Spool;
  storage: Storage;
  consumer: BatchConsumer;
  onInserted(stored: number, setAside: number): void;
  metrics: Metrics;
  log: Logger;
}

/** A smaller segment frees too little of the spool to be worth one more write. */
const MIN_SHRINK_BYTES = 2 ** 20;

/** Inserts the spool's segments into ClickHouse, oldest first, and removes each when the consumer acknowledges it. */
export class Writer {
  /** Whether the last `writeDue` failed. */
  isFailing = false;
  readonly #options: WriterOptions;
  readonly #mutex = pLimit(1);
  /** The segments that are in ClickHouse and not yet acknowledged. */
  readonly #written = new Set<Segment>();
  #readBuffer: Buffer | undefined;

  constructor(options: WriterOptions) {
    this.#options = options;
  }

  /** Everything that this collector accepted before this time (epoch milliseconds) is in ClickHouse. */
  get watermark(): number {
    const { spool } = this.#options;
    const oldestUnwritten = spool.sealed.find((segment) => !this.#written.has(segment)) ?? spool.current;
    return oldestUnwritten?.openedAt ?? Date.now();
  }

  /** Returns whether it wrote everything that had been accepted when it began. */
  writeAll(): Promise<boolean> {
    return this.#write(() => true);
  }

  /** Writes the full segments, and the open one if it began in an earlier cycle or the spool is filling up. */
  async writeDue(): Promise<void> {
    const { spool } = this.#options;
    try {
      await this.#write(({ openedAt }) => spool.halfFull || cycleStart(openedAt) !== cycleStart(Date.now()));
      this.isFailing = false;
    } catch (error) {
      this.isFailing = true;
      throw error;
    }
  }

  /** The consumer has done all that is due, so the segments that it still holds have waited on purpose. */
  noteConsumerIsCurrent(): void {
    const now = Date.now();
    for (const segment of this.#written)
      segment.deferredMs = Math.min(now - segment.openedAt, this.#options.consumer.maxDeferralMs);
  }

  releaseMemory(): void {
    this.#readBuffer = undefined;
  }

  #write(isDue: (current: Segment) => boolean): Promise<boolean> {
    const { spool } = this.#options;
    return this.#mutex(async () => {
      // The open segment is sealed only after the backlog is written, or each try in an outage would make a small one.
      if (!(await this.#writeSealed())) return false;
      await spool.seal(isDue);
      return this.#writeSealed();
    });
  }

  async #writeSealed(): Promise<boolean> {
    const { spool, storage, consumer, onInserted, metrics, log } = this.#options;
    const database = await storage.database();
    for (const segment of spool.sealed.filter((each) => !this.#written.has(each))) {
      if (!(await consumer.waitForRoom())) return false;
      this.#readBuffer ??= Buffer.allocUnsafeSlow(1.5 * SEGMENT_BYTES);
      const batches = await insertSegment(segment, this.#readBuffer, { spool, database, onInserted, metrics, log });
      // An open run can wait for minutes, and only its trace's id must stay. On a full disk, the whole segment does.
      if (segment.bytes >= MIN_SHRINK_BYTES) await spool.replace(segment, [withoutRecords(batches)]).catch(() => {});
      this.#written.add(segment);
      await consumer.add(batches, () => this.#remove(segment));
    }
    return true;
  }

  async #remove(segment: Segment): Promise<void> {
    await this.#options.spool.remove(segment);
    this.#written.delete(segment);
  }
}
