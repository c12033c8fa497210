import type { Text } from "./attributes.ts";
import { RecordError } from "./batch.ts";
import { interned, StringCache } from "./string-cache.ts";
import { LONG_TEXT } from "./values.ts";

const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 } as const;

/** A field's tag for each wire type. */
export const varint = (field: number): number => (field << 3) | WIRE.varint;
export const fixed64 = (field: number): number => (field << 3) | WIRE.fixed64;
export const delimited = (field: number): number => (field << 3) | WIRE.delimited;
export const fixed32 = (field: number): number => (field << 3) | WIRE.fixed32;

const keys = new StringCache(interned);
const values = new StringCache((text) => text);

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A cursor over one protobuf message. */
export class WireReader {
  readonly #bytes: Buffer;
  readonly #view: DataView;
  #end: number;
  #at: number;

  constructor(bytes: Buffer, start = 0, end = bytes.length, view = viewOf(bytes)) {
    this.#bytes = bytes;
    this.#view = view;
    this.#at = start;
    this.#end = end;
  }

  get more(): boolean {
    return this.#at < this.#end;
  }

  /** Returns a second cursor at the same position. */
  fork(): WireReader {
    return new WireReader(this.#bytes, this.#at, this.#end, this.#view);
  }

  /** The result is exact up to 2^53. */
  varint(): number {
    const first = this.#bytes[this.#at] as number;
    if (first >= 128 || !this.more) return this.#longVarint();
    this.#at++;
    return first;
  }

  #longVarint(): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 63; scale *= 128) {
      const byte = this.#bytes[this.#take(1)] as number;
      value += (byte & 127) * scale;
      // `| 0` keeps a small value an integer in V8. Otherwise every offset that it is added to would become a float.
      if (byte < 128) return value < 2 ** 30 ? value | 0 : value;
    }
    throw new RecordError("a number is longer than 10 bytes");
  }

  int64(): number | bigint {
    const start = this.#at;
    const value = this.varint();
    if (value <= Number.MAX_SAFE_INTEGER) return value;
    let exact = 0n;
    for (let i = this.#at - 1; i >= start; i--) exact = (exact << 7n) | BigInt((this.#bytes[i] as number) & 127);
    exact = BigInt.asIntN(64, exact);
    return Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
  }

  fixed64(): bigint {
    return this.#view.getBigUint64(this.#take(8), true);
  }

  fixed32(): number {
    return this.#view.getUint32(this.#take(4), true);
  }

  double(): number {
    return this.#view.getFloat64(this.#take(8), true);
  }

  message(): WireReader {
    return new WireReader(this.#bytes, this.#take(this.varint()), this.#at, this.#view);
  }

  /** Narrows this cursor to a nested message, which avoids allocating another cursor. Pass the result to `leave`. */
  enter(): number {
    const outerEnd = this.#end;
    const start = this.#take(this.varint());
    this.#end = this.#at;
    this.#at = start;
    return outerEnd;
  }

  leave(outerEnd: number): void {
    this.#at = this.#end;
    this.#end = outerEnd;
  }

  bytesAs(encoding: "hex" | "base64"): string {
    return this.#bytes.toString(encoding, this.#take(this.varint()), this.#at);
  }

  string(): string {
    return values.get(this.#bytes, this.#view, this.#take(this.varint()), this.#at);
  }

  /** Reads a string that will be used as a map key, and interns it for faster lookups. */
  key(): string {
    return keys.get(this.#bytes, this.#view, this.#take(this.varint()), this.#at);
  }

  text(): Text {
    const start = this.#take(this.varint());
    if (this.#at - start >= LONG_TEXT) return this.#bytes.subarray(start, this.#at);
    return values.get(this.#bytes, this.#view, start, this.#at);
  }

  skip(tag: number): void {
    const type = tag & 7;
    if (tag < 8) throw new RecordError("a field has the number 0");
    if (type === WIRE.varint) this.varint();
    else if (type === WIRE.delimited) this.#take(this.varint());
    else if (type === WIRE.fixed64) this.#take(8);
    else if (type === WIRE.fixed32) this.#take(4);
    else throw new RecordError(`a field has the unknown wire type ${type}`);
  }

  #take(length: number): number {
    const start = this.#at;
    if (length > this.#end - start) throw new RecordError("a field runs past the end of its message");
    this.#at += length;
    return start;
  }
}
