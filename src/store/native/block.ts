import { RowWriter } from "../row-binary/writer.ts";

/** The values of one column in ClickHouse's Native format, which the server takes in without parsing row by row. */
export interface BlockColumn {
  readonly type: string;
  /** About how many bytes it holds. */
  readonly length: number;
  /** Writes the serialization prefix, which precedes the whole column even if this one is nested in arrays or maps. */
  writePrefix(out: RowWriter): void;
  /** Leaves the column empty, with its memory ready for the next block. */
  moveTo(out: RowWriter): void;
}

export interface Column<Value> extends BlockColumn {
  add(value: Value): void;
}

export type NamedColumns = (readonly [name: string, column: BlockColumn])[];

/** An array or a map in each row. Add a row's items to the inner columns, and then end it. */
export class Arrays implements BlockColumn {
  readonly #ends = new RowWriter();
  readonly #inner: BlockColumn[];
  #items = 0;
  readonly type: string;

  /** One inner column makes an array, and two a map. */
  constructor(...inner: [items: BlockColumn] | [keys: BlockColumn, values: BlockColumn]) {
    this.#inner = inner;
    this.type = `${inner.length === 1 ? "Array" : "Map"}(${inner.map(({ type }) => type).join(", ")})`;
  }

  get length(): number {
    return this.#inner.reduce((sum, { length }) => sum + length, this.#ends.length);
  }

  end(items: number): void {
    this.#items += items;
    this.#ends.int64(this.#items);
  }

  writePrefix(out: RowWriter): void {
    for (const column of this.#inner) column.writePrefix(out);
  }

  moveTo(out: RowWriter): void {
    out.raw(this.#ends.bytes());
    this.#ends.clear();
    for (const column of this.#inner) column.moveTo(out);
    this.#items = 0;
  }
}

/** Empties the columns into one block. A block names its columns, so one that was spooled earlier fits a wider table. */
export function writeBlock(out: RowWriter, rows: number, columns: NamedColumns): void {
  out.size(columns.length);
  out.size(rows);
  for (const [name, column] of columns) {
    out.text(name);
    out.text(column.type);
    column.writePrefix(out);
    column.moveTo(out);
  }
}
