import { lengthOf } from "../spool/segment-file.ts";

const COUNTER_BYTES = 8;

/**
 * A ring buffer in shared memory, with one writing thread and one reading thread. A position counts all the bytes ever
 * written. The writer never waits, so a reader must call `holds` after reading, and discard the data if it is false.
 */
export class RingBuffer {
  readonly bytes: Buffer;
  readonly #written: BigInt64Array;

  static ofSize(bytes: number): RingBuffer {
    return new RingBuffer(new SharedArrayBuffer(COUNTER_BYTES + bytes));
  }

  constructor(readonly memory: SharedArrayBuffer) {
    this.#written = new BigInt64Array(memory, 0, 1);
    this.bytes = Buffer.from(memory, COUNTER_BYTES);
  }

  /** Writes the parts contiguously and returns their position. It skips data that is larger than half of the buffer. */
  write(parts: Buffer[]): number | undefined {
    const length = lengthOf(parts);
    if (length > this.bytes.length / 2) return undefined;
    const last = this.#end();
    const room = this.bytes.length - this.offsetOf(last);
    const position = length <= room ? last : last + room;
    Atomics.store(this.#written, 0, BigInt(position + length));
    let at = this.offsetOf(position);
    for (const part of parts) at += part.copy(this.bytes, at);
    return position;
  }

  offsetOf(position: number): number {
    return position % this.bytes.length;
  }

  /** Whether all that was written from this position on is still there. */
  holds(position: number): boolean {
    return this.#end() - position <= this.bytes.length;
  }

  /** Whether it has been overwritten, or will be by the time half of the ring has been written again. */
  isInOlderHalf(position: number): boolean {
    return this.#end() - position > this.bytes.length / 2;
  }

  #end(): number {
    return Number(Atomics.load(this.#written, 0));
  }
}
