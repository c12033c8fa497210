/** The bytes so far end inside a row, which is `needed` bytes long at least. */
class Incomplete {
  readonly needed: number;

  constructor(needed: number) {
    this.needed = needed;
  }
}

/** A cursor over values in ClickHouse's RowBinary format. */
export class RowReader {
  readonly #bytes: Buffer;
  at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  uint8(): number {
    return this.#bytes[this.#take(1)] as number;
  }

  uint32(): number {
    return this.#bytes.readUInt32LE(this.#take(4));
  }

  int64(): bigint {
    return this.#bytes.readBigInt64LE(this.#take(8));
  }

  float64(): number {
    return this.#bytes.readDoubleLE(this.#take(8));
  }

  size(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.uint8();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  string(): string {
    return this.#bytes.toString("utf8", this.#take(this.size()), this.at);
  }

  bytes(): Buffer {
    return this.#bytes.subarray(this.#take(this.size()), this.at);
  }

  skip(length: number): void {
    this.#take(length);
  }

  list<T>(readElement: () => T): T[] {
    return Array.from({ length: this.size() }, readElement);
  }

  #take(length: number): number {
    const start = this.at;
    // Written this way round, it also stops at a length that is not a number.
    if (!(start + length <= this.#bytes.length)) throw new Incomplete(start + length);
    this.at += length;
    return start;
  }
}

/** Reads rows as their bytes arrive, a handful at a time, so that a large result is never in memory at once. */
export async function* readRows<Row>(
  chunks: AsyncIterable<Buffer>,
  readRow: (reader: RowReader) => Row,
): AsyncGenerator<Row[]> {
  let pending: Buffer[] = [];
  let missing = 0;
  for await (const chunk of chunks) {
    pending.push(chunk);
    missing -= chunk.length;
    if (missing > 0) continue;

    const bytes = Buffer.concat(pending);
    const reader = new RowReader(bytes);
    const rows: Row[] = [];
    let rowStart = 0;
    try {
      for (; rowStart < bytes.length; rowStart = reader.at) rows.push(readRow(reader));
    } catch (error) {
      if (!(error instanceof Incomplete)) throw error;
      missing = error.needed - bytes.length;
    }
    pending = rowStart < bytes.length ? [bytes.subarray(rowStart)] : [];
    yield rows;
  }
  if (pending.length > 0) throw new Error("ClickHouse's reply ended in the middle of a row");
}
