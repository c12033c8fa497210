import { incompleteReply } from "../clickhouse-errors.ts";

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

const [ROW_START, ROW_END, RESULT_END] = [1, 2, 3];

/**
 * RowBinary has no end marker, so a reply that was cut between two rows looks complete, and the text of an error looks
 * like more rows. This asks for the same bytes with a marker before and after each row, and one after the last.
 */
export const framedQuery = (query: string): string => `
  SELECT formatRow('RowBinary', *) FROM (${query}
  )
  SETTINGS
    format_custom_escaping_rule = 'Raw',
    format_custom_result_before_delimiter = '',
    format_custom_row_before_delimiter = '\\x0${ROW_START}',
    format_custom_row_after_delimiter = '\\x0${ROW_END}',
    format_custom_row_between_delimiter = '',
    format_custom_result_after_delimiter = '\\x0${RESULT_END}'
  FORMAT CustomSeparated`;

/**
 * Reads the reply to a `framedQuery` as its bytes arrive, a handful of rows at a time, so that a large result is never
 * in memory at once.
 */
export async function* readRows<Row>(
  chunks: AsyncIterable<Buffer>,
  readRow: (reader: RowReader) => Row,
): AsyncGenerator<Row[]> {
  let pending: Buffer[] = [];
  let missing = 0;
  let hasEnded = false;
  let lastByte: number | undefined;
  let failure: unknown;
  for await (const chunk of chunks) {
    lastByte = chunk.at(-1);
    if (failure) continue;
    pending.push(chunk);
    missing -= chunk.length;
    if (missing > 0) continue;

    const bytes = Buffer.concat(pending);
    const reader = new RowReader(bytes);
    const rows: Row[] = [];
    let rowStart = 0;
    try {
      for (; rowStart < bytes.length; rowStart = reader.at) {
        const marker = reader.uint8();
        if (hasEnded || (marker !== ROW_START && marker !== RESULT_END)) throw unexpectedBytes();
        hasEnded = marker === RESULT_END;
        if (hasEnded) continue;
        const row = readRow(reader);
        if (reader.uint8() !== ROW_END) throw unexpectedBytes();
        rows.push(row);
      }
    } catch (error) {
      if (error instanceof Incomplete) missing = error.needed - bytes.length;
      else failure = error;
    }
    pending = rowStart < bytes.length ? [bytes.subarray(rowStart)] : [];
    if (!failure) yield rows;
  }
  // `readRow` can throw anything on the text of an error. Its exception counts only if the reply was complete.
  if (failure) throw lastByte === RESULT_END ? failure : unexpectedBytes();
  if (!hasEnded) throw incompleteReply(lastByte === undefined ? "it was empty" : undefined);
}

const unexpectedBytes = (): Error => incompleteReply("an error or other text took the place of a row");
