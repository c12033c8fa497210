/**
 * Rows whose columns are described in a list.
 *
 *     const rows = new Rows([field("name", lowCardinality, (step: Step) => step.name)]);
 */
import { Arrays, type Column, type NamedColumns } from "./block.ts";
import { LowCardinalityStrings } from "./dictionaries.ts";
import { Bools, Floats, Nullables, Strings, Times, UInt8s, UInt32s, UInt64s, type Values } from "./values.ts";

/** Makes an empty column of one ClickHouse type. */
export type Type<Value> = () => Column<Value>;

export const string = () => new Strings();
/** A string with few distinct values. */
export const lowCardinality = () => new LowCardinalityStrings();
export const bool = () => new Bools();
export const uint8 = () => new UInt8s();
export const uint32 = () => new UInt32s();
export const uint64 = () => new UInt64s();
export const float64 = () => new Floats();
export const time = () => new Times();

export const nullable =
  <Value extends number | boolean>(type: () => Values<Value>): Type<Value | null | undefined> =>
  () =>
    new Nullables(type());

export const array =
  <Value>(type: Type<Value>): Type<readonly Value[]> =>
  () =>
    new ArraysOf(type());

class ArraysOf<Value> extends Arrays implements Column<readonly Value[]> {
  readonly #items: Column<Value>;

  constructor(items: Column<Value>) {
    super(items);
    this.#items = items;
  }

  add(values: readonly Value[]): void {
    for (const value of values) this.#items.add(value);
    this.end(values.length);
  }
}

/** A map with few distinct keys. */
export const stringMap: Type<Record<string, string>> = () => new StringMaps();

class StringMaps extends Arrays implements Column<Record<string, string>> {
  readonly #keys: LowCardinalityStrings;
  readonly #values: Strings;

  constructor(keys = new LowCardinalityStrings(), values = new Strings()) {
    super(keys, values);
    this.#keys = keys;
    this.#values = values;
  }

  add(map: Record<string, string>): void {
    const entries = Object.entries(map);
    for (const [key, value] of entries) {
      this.#keys.add(key);
      this.#values.add(value);
    }
    this.end(entries.length);
  }
}

export interface Field<Row> {
  name: string;
  type: Type<unknown>;
  get(row: Row): unknown;
}

export const field = <Row, Value>(name: string, type: Type<Value>, get: (row: Row) => Value): Field<Row> => ({
  name,
  type,
  get,
});

/** Rows are encoded as they come, so that what they came from can be freed. */
export class Rows<Row> {
  readonly columns: NamedColumns;
  readonly #fields: (Field<Row> & { column: Column<unknown> })[];

  constructor(fields: Field<Row>[]) {
    this.#fields = fields.map((each) => ({ ...each, column: each.type() }));
    this.columns = this.#fields.map(({ name, column }) => [name, column]);
  }

  add(row: Row): void {
    for (const { get, column } of this.#fields) column.add(get(row));
  }
}
