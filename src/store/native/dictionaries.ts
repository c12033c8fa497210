/** `LowCardinality(String)` columns: a block holds a dictionary of the distinct values, and an index for each row. */
import type { Text } from "../../otlp/attributes.ts";
import { RowWriter } from "../row-binary/writer.ts";
import type { BlockColumn, Column } from "./block.ts";

const FORMAT_VERSION = 1;
/** The indexes are 32 bits wide, and the block carries its own dictionary. */
const LAYOUT = 2 | (1 << 9) | (1 << 10);

class Dictionary implements BlockColumn {
  readonly type = "LowCardinality(String)";
  readonly #values = new RowWriter();
  readonly #indexes = new RowWriter();
  #count = 0;

  get length(): number {
    return this.#values.length + this.#indexes.length;
  }

  protected define(value: Text): number {
    this.#values.text(value);
    return this.#count++;
  }

  protected use(index: number): void {
    this.#indexes.uint32(index);
  }

  writePrefix(out: RowWriter): void {
    out.int64(FORMAT_VERSION);
  }

  moveTo(out: RowWriter): void {
    if (this.#indexes.length === 0) return;
    out.int64(LAYOUT);
    out.int64(this.#count);
    out.raw(this.#values.bytes());
    out.int64(this.#indexes.length / 4);
    out.raw(this.#indexes.bytes());
    this.#values.clear();
    this.#indexes.clear();
    this.#count = 0;
  }
}

/** Short strings with few distinct values. */
export class LowCardinalityStrings extends Dictionary implements Column<string> {
  readonly #indexOf = new Map<string, number>();
  #last: string | undefined;
  #lastIndex = 0;

  add(value: string): void {
    if (value !== this.#last) {
      this.#last = value;
      this.#lastIndex = this.#indexOf.get(value) ?? this.#addEntry(value);
    }
    this.use(this.#lastIndex);
  }

  override moveTo(out: RowWriter): void {
    super.moveTo(out);
    this.#indexOf.clear();
    this.#last = undefined;
  }

  #addEntry(value: string): number {
    const index = this.define(value);
    this.#indexOf.set(value, index);
    return index;
  }
}

const PIECE_BYTES = 1024;
const SAMPLE_STRIDE = 61;

/**
 * Long texts, cut at fixed distances from their start. Prompts begin alike, with the same instructions and then the
 * same history, so most of their pieces are equal.
 */
export class Pieces extends Dictionary {
  /** Keyed by a hash of a few bytes. On a collision the later piece is kept, which only misses a duplicate. */
  readonly #known = new Map<number, { text: Buffer; start: number; end: number; index: number }>();

  /** Takes the first `length` bytes, which must not change until the block is written. Returns how many pieces. */
  add(text: Buffer, length: number): number {
    for (let start = 0; start < length; start += PIECE_BYTES) {
      const end = Math.min(start + PIECE_BYTES, length);
      let hash = end - start;
      for (let at = start; at < end; at += SAMPLE_STRIDE)
        hash = (Math.imul(hash, 31) + (text[at] as number)) & 0x3fffffff;
      let piece = this.#known.get(hash);
      if (!piece || text.compare(piece.text, piece.start, piece.end, start, end) !== 0) {
        piece = { text, start, end, index: this.define(text.subarray(start, end)) };
        this.#known.set(hash, piece);
      }
      this.use(piece.index);
    }
    return Math.ceil(length / PIECE_BYTES);
  }

  /** Adds a text that is unlikely to repeat, as one piece. */
  addWhole(text: Text): void {
    this.use(this.define(text));
  }

  override moveTo(out: RowWriter): void {
    super.moveTo(out);
    this.#known.clear();
  }
}
