import type { Text } from "../../otlp/attributes.ts";

/** Below this length a loop beats the call into Node's UTF-8 encoder. */
const SHORT_STRING = 48;
const FIRST_CAPACITY = 4096;
const MOST_KEPT = 16 * 2 ** 20;

/** A growing buffer of values in ClickHouse's RowBinary format. */
export class RowWriter {
  #bytes: Buffer;
  #view: DataView;
  #at = 0;

  constructor(capacity = FIRST_CAPACITY) {
    this.#bytes = Buffer.allocUnsafeSlow(capacity);
    this.#view = new DataView(this.#bytes.buffer);
  }

  get length(): number {
    return this.#at;
  }

  get capacity(): number {
    return this.#bytes.length;
  }

  /** What was written. It shares the writer's memory. */
  bytes(): Buffer {
    return this.#bytes.subarray(0, this.#at);
  }

  /** Starts again, in the same memory unless a rare large content has stretched it. */
  clear(): void {
    this.#at = 0;
    if (this.#bytes.length > MOST_KEPT) this.#use(Buffer.allocUnsafeSlow(FIRST_CAPACITY));
  }

  /** Takes back what was written past `length`. */
  truncate(length: number): void {
    this.#at = length;
  }

  uint8(value: number): void {
    this.#reserve(1);
    this.#bytes[this.#at++] = value;
  }

  uint32(value: number): void {
    this.#reserve(4);
    this.#view.setUint32(this.#at, value, true);
    this.#at += 4;
  }

  /** Exact for a safe integer. */
  int64(value: number | bigint): void {
    this.#reserve(8);
    if (typeof value === "bigint") {
      this.#view.setBigInt64(this.#at, value, true);
    } else {
      this.#view.setUint32(this.#at, value >>> 0, true);
      this.#view.setInt32(this.#at + 4, Math.floor(value / 2 ** 32), true);
    }
    this.#at += 8;
  }

  float64(value: number): void {
    this.#reserve(8);
    this.#view.setFloat64(this.#at, value, true);
    this.#at += 8;
  }

  /** The length of a string, array or map. */
  size(value: number): void {
    this.#reserve(5);
    let rest = value;
    for (; rest > 127; rest >>>= 7) this.#bytes[this.#at++] = (rest & 127) | 128;
    this.#bytes[this.#at++] = rest;
  }

  text(value: Text): void {
    if (typeof value !== "string") {
      this.size(value.length);
      this.raw(value);
    } else if (value.length > SHORT_STRING || !this.#ascii(value)) {
      const length = Buffer.byteLength(value);
      this.size(length);
      this.#reserve(length);
      this.#at += this.#bytes.write(value, this.#at, length);
    }
  }

  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#at);
    this.#at += bytes.length;
  }

  #ascii(value: string): boolean {
    this.#reserve(value.length + 1);
    const bytes = this.#bytes;
    let at = this.#at;
    bytes[at++] = value.length;
    for (let i = 0; i < value.length; i++) {
      const code = value.charCodeAt(i);
      if (code > 127) return false;
      bytes[at++] = code;
    }
    this.#at = at;
    return true;
  }

  #reserve(length: number): void {
    if (this.#at + length <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(2 * this.#bytes.length, this.#at + length));
    this.#bytes.copy(larger, 0, 0, this.#at);
    this.#use(larger);
  }

  #use(bytes: Buffer): void {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
  }
}
