/** The bytes of one top-level JSON value, which may be invalid, or the reason why no value could be read there. */
export type JsonSlice = { line: number; bytes: Buffer } | { line: number; problem: string };

const [LF, CR, TAB, SPACE, QUOTE, BACKSLASH, COMMA] = Buffer.from('\n\r\t "\\,');
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = Buffer.from("{}[]");
/**
 * Bytes that may stand between values. They include the byte-order mark, which concatenated files have in the middle.
 */
const SEPARATORS = new Set([LF, CR, TAB, SPACE, COMMA, 0xef, 0xbb, 0xbf, 0x1a, 0x1e]);
const MAX_VALUE_BYTES = 256 * 2 ** 20;

/**
 * Splits a stream into JSON objects, which may be one on each line, pretty-printed, or the elements of an array. A
 * malformed line does not affect the lines after it.
 */
export async function* jsonValues(chunks: AsyncIterable<Buffer>): AsyncGenerator<JsonSlice> {
  const splitter = new Splitter();
  for await (const chunk of chunks) yield* splitter.take(chunk);
  yield* splitter.end();
}

interface OpenValue {
  line: number;
  indent: number;
  /** Whether its second line is indented further than its first. */
  isIndented?: boolean;
  isObject: boolean;
  parts: Buffer[];
  size: number;
}

class Splitter {
  #line = 1;
  #previous = LF;
  #openArrays = 0;
  /** The blanks that the line begins with, and whether it has had anything else yet. */
  #indent = 0;
  #isLineBlank = true;
  #value: OpenValue | undefined;
  #depth = 0;
  #inString = false;
  #escaped = false;

  take(chunk: Buffer): JsonSlice[] {
    const slices: JsonSlice[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (this.#value && this.#endsBefore(byte)) slices.push(this.#finish(chunk.subarray(start, at)));
      if (!this.#value && this.#begins(byte)) start = at;
      if (this.#value && this.#endsWith(byte)) slices.push(this.#finish(chunk.subarray(start, at + 1)));
      this.#advance(byte);
    }
    this.#keep(chunk.subarray(start));
    return slices;
  }

  end(): JsonSlice[] {
    if (this.#value) return [this.#finish(Buffer.alloc(0))];
    return this.#openArrays > 0
      ? [{ line: this.#line, problem: "the file ends inside its array, so it may be cut short" }]
      : [];
  }

  #advance(byte: number): void {
    if (byte === CR || byte === LF) {
      if (byte === CR || this.#previous !== CR) this.#line++;
      this.#indent = 0;
      this.#isLineBlank = true;
      // No string has a line break, so a quote is missing. The rest of the value is still a part of it.
      this.#inString = this.#escaped = false;
    } else if (this.#isLineBlank && (byte === SPACE || byte === TAB)) {
      this.#indent++;
    } else if (this.#isLineBlank) {
      this.#isLineBlank = false;
      const value = this.#value;
      if (value && value.line < this.#line) value.isIndented ??= this.#indent > value.indent;
    }
    this.#previous = byte;
  }

  #begins(byte: number): boolean {
    if (byte === OPEN_ARRAY) this.#openArrays++;
    else if (byte === CLOSE_ARRAY && this.#openArrays > 0) this.#openArrays--;
    else if (!SEPARATORS.has(byte))
      this.#value = { line: this.#line, indent: this.#indent, isObject: byte === OPEN_OBJECT, parts: [], size: 0 };
    return this.#value !== undefined;
  }

  #endsBefore(byte: number): boolean {
    const isBreak = byte === LF || byte === CR;
    if (this.#inString) return isBreak && !this.#value?.isIndented;
    if (!this.#value?.isObject) return isBreak || (this.#openArrays > 0 && (byte === COMMA || byte === CLOSE_ARRAY));
    if (byte !== OPEN_OBJECT || !this.#isLineBlank) return false;
    // Pretty-printing indents the objects within, so a brace that is no further in than the first begins the next value.
    // A value that goes on without indentation gives no such sign.
    const { isIndented, indent } = this.#value;
    return isIndented === undefined ? this.#indent === 0 : isIndented && this.#indent <= indent;
  }

  #endsWith(byte: number): boolean {
    if (this.#escaped) this.#escaped = false;
    else if (this.#inString && byte === BACKSLASH) this.#escaped = true;
    else if (byte === QUOTE) this.#inString = !this.#inString;
    else if (this.#inString) return false;
    else if (byte === OPEN_OBJECT) this.#depth++;
    else if (byte === CLOSE_OBJECT) return --this.#depth === 0 && this.#value?.isObject === true;
    return false;
  }

  #keep(bytes: Buffer): void {
    if (!this.#value) return;
    this.#value.size += bytes.length;
    if (this.#value.size <= MAX_VALUE_BYTES) this.#value.parts.push(bytes);
  }

  #finish(last: Buffer): JsonSlice {
    this.#keep(last);
    const { line = 0, parts = [], size = 0 } = this.#value ?? {};
    this.#value = undefined;
    this.#depth = 0;
    this.#inString = this.#escaped = false;
    return size > MAX_VALUE_BYTES
      ? { line, problem: "the JSON value is larger than 256 MiB" }
      : { line, bytes: Buffer.concat(parts) };
  }
}
