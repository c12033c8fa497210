/** `LowCardinality(String)` columns: a block holds each distinct value once, and a number for each use of it. */
import type { Text } from "../../otlp/attributes.ts";
import { RowWriter } from "../row-binary/writer.ts";
import type { BlockColumn, Column } from "./block.ts";

const FORMAT_VERSION = 1;
/** The numbers are 32 bits wide, and the block brings its own values. */
const LAYOUT = 2 | (1 << 9) | (1 << 10);

class Dictionary implements BlockColumn {
  readonly type = "LowCardinality(String)";
  readonly #values = new RowWriter();
  readonly #uses = new RowWriter();
  #count = 0;

  get length(): number {
    return this.#values.length + this.#uses.length;
  }

  protected define(value: Text): number {
    this.#values.text(value);
    return this.#count++;
  }

  protected use(number: number): void {
    this.#uses.uint32(number);
  }

  writePrefix(out: RowWriter): void {
    out.int64(FORMAT_VERSION);
  }

  moveTo(out: RowWriter): void {
    if (this.#uses.length === 0) return;
    out.int64(LAYOUT);
    out.int64(this.#count);
    out.raw(this.#values.bytes());
    out.int64(this.#uses.length / 4);
    out.raw(this.#uses.bytes());
    this.#values.clear();
    this.#uses.clear();
    this.#count = 0;
  }
}

/** Short strings with few distinct values. */
export class LowCardinalityStrings extends Dictionary implements Column<string> {
  readonly #numbers = new Map<string, number>();
  #last: string | undefined;
  #lastNumber = 0;

  add(word: string): void {
    if (word !== this.#last) {
      this.#last = word;
      this.#lastNumber = this.#numbers.get(word) ?? this.#learn(word);
    }
    this.use(this.#lastNumber);
  }

  override moveTo(out: RowWriter): void {
    super.moveTo(out);
    this.#numbers.clear();
    this.#last = undefined;
  }

  #learn(word: string): number {
    const number = this.define(word);
    this.#numbers.set(word, number);
    return number;
  }
}

const PIECE_BYTES = 1024;
const SAMPLE_STRIDE = 61;

/**
 * Long texts, cut at fixed distances from their start. Prompts begin alike, with the same instructions and then the
 * same history, so most of their pieces are equal.
 */
export class Pieces extends Dictionary {
  /** By a hash of a few bytes. Of two pieces with one hash the later is kept, which costs only a missed repeat. */
  readonly #known = new Map<number, { text: Buffer; start: number; end: number; number: number }>();

  /** Takes the first `length` bytes, which must not change until the block is written. Returns how many pieces. */
  add(text: Buffer, length: number): number {
    for (let start = 0; start < length; start += PIECE_BYTES) {
      const end = Math.min(start + PIECE_BYTES, length);
      let hash = end - start;
      for (let at = start; at < end; at += SAMPLE_STRIDE)
        hash = (Math.imul(hash, 31) + (text[at] as number)) & 0x3fffffff;
      let piece = this.#known.get(hash);
      if (!piece || text.compare(piece.text, piece.start, piece.end, start, end) !== 0) {
        piece = { text, start, end, number: this.define(text.subarray(start, end)) };
        this.#known.set(hash, piece);
      }
      this.use(piece.number);
    }
    return Math.ceil(length / PIECE_BYTES);
  }

  override moveTo(out: RowWriter): void {
    super.moveTo(out);
    this.#known.clear();
  }
}
