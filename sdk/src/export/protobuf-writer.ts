const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 };
/** Room for a tag and the longest number. */
const FIELD_BYTES = 12;

/** A new buffer for each batch costs page faults and garbage collections, so one of up to this size is reused. */
const MAX_POOLED_BYTES = 4 * 1024 * 1024;

let pooled: Buffer | undefined;

function takeBuffer(): Buffer {
  const buffer = pooled ?? Buffer.allocUnsafeSlow(64 * 1024);
  pooled = undefined;
  return buffer;
}

/** Writes protobuf fields. */
export class ProtobufWriter {
  #buffer = takeBuffer();
  #offset = 0;

  /** Begins a nested message. Give the result to `close`. */
  open(field: number): number {
    this.#tag(field, WIRE.delimited);
    return ++this.#offset;
  }

  /** One byte was left for the length. A longer message is moved along to make room. */
  close(start: number): void {
    const length = this.#offset - start;
    const extra = length < 128 ? 0 : Math.floor(Math.log2(length) / 7);
    if (extra > 0) {
      this.#reserve(extra);
      this.#buffer.copyWithin(start + extra, start, start + length);
    }
    this.#offset = start - 1;
    this.#varint(length);
    this.#offset += length;
  }

  string(field: number, text: string, encoding: "utf8" | "hex" = "utf8"): void {
    const start = this.open(field);
    this.#reserve(3 * text.length);
    this.#offset += this.#buffer.write(text, start, encoding);
    this.close(start);
  }

  integer(field: number, value: number): void {
    this.#tag(field, WIRE.varint);
    if (value >= 0) {
      this.#varint(value);
      return;
    }
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest > 127n; rest >>= 7n) this.#buffer[this.#offset++] = Number(rest & 127n) | 128;
    this.#buffer[this.#offset++] = Number(rest);
  }

  double(field: number, value: number): void {
    this.#tag(field, WIRE.fixed64);
    this.#offset = this.#buffer.writeDoubleLE(value, this.#offset);
  }

  fixed32(field: number, value: number): void {
    this.#tag(field, WIRE.fixed32);
    this.#offset = this.#buffer.writeUInt32LE(value, this.#offset);
  }

  fixed64(field: number, value: bigint): void {
    this.#tag(field, WIRE.fixed64);
    this.#offset = this.#buffer.writeBigUInt64LE(BigInt.asUintN(64, value), this.#offset);
  }

  /** A copy, so that a queued batch holds no more memory than its size. Nothing may be written after it. */
  finish(): Uint8Array {
    if (this.#buffer.length <= MAX_POOLED_BYTES) pooled = this.#buffer;
    return new Uint8Array(this.#buffer.subarray(0, this.#offset));
  }

  #tag(field: number, wireType: number): void {
    this.#reserve(FIELD_BYTES);
    this.#varint(field * 8 + wireType);
  }

  #varint(value: number): void {
    let rest = value;
    for (; rest > 127; rest = Math.floor(rest / 128)) this.#buffer[this.#offset++] = (rest % 128) | 128;
    this.#buffer[this.#offset++] = rest;
  }

  #reserve(bytes: number): void {
    if (this.#offset + bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(4 * this.#buffer.length, this.#offset + bytes));
    this.#buffer.copy(larger, 0, 0, this.#offset);
    this.#buffer = larger;
  }
}
