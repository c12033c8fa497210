/** Columns of strings and numbers, which follow each other just as RowBinary has them. */
import type { Text } from "../../otlp/attributes.ts";
import { asMicroseconds, asNanoseconds, asUInt8, asUInt32, asUInt64 } from "../row-binary/ranges.ts";
import { RowWriter } from "../row-binary/writer.ts";
import type { Column } from "./block.ts";

/** A class for each type, and not one that is given a function, lets V8 inline every `add`. */
export abstract class Values<Value> implements Column<Value> {
  abstract readonly type: string;
  readonly data = new RowWriter();

  get length(): number {
    return this.data.length;
  }

  abstract add(value: Value): void;

  writePrefix(): void {}

  moveTo(out: RowWriter): void {
    out.raw(this.data.bytes());
    this.data.clear();
  }
}

export class Strings extends Values<Text> {
  readonly type = "String";
  add(value: Text): void {
    this.data.text(value);
  }
}

export class Bools extends Values<boolean> {
  readonly type = "Bool";
  add(value: boolean): void {
    this.data.uint8(value ? 1 : 0);
  }
}

export class UInt8s extends Values<number> {
  readonly type = "UInt8";
  add(value: number): void {
    this.data.uint8(asUInt8(value));
  }
}

export class UInt32s extends Values<number> {
  readonly type = "UInt32";
  add(value: number): void {
    this.data.uint32(asUInt32(value));
  }
}

export class UInt64s extends Values<number> {
  readonly type = "UInt64";
  add(value: number): void {
    this.data.int64(asUInt64(value));
  }
}

export class Floats extends Values<number> {
  readonly type = "Float64";
  add(value: number): void {
    this.data.float64(value);
  }
}

/** From epoch milliseconds. */
export class Times extends Values<number> {
  readonly type = "DateTime64(6, 'UTC')";
  add(value: number): void {
    this.data.int64(asMicroseconds(value));
  }
}

export class NanoTimes extends Values<bigint> {
  readonly type = "DateTime64(9, 'UTC')";
  add(value: bigint): void {
    this.data.int64(asNanoseconds(value));
  }
}

export class Nullables<Value extends number | boolean> implements Column<Value | null | undefined> {
  readonly type: string;
  readonly #marks = new Bools();
  readonly #inner: Values<Value>;

  constructor(inner: Values<Value>) {
    this.#inner = inner;
    this.type = `Nullable(${inner.type})`;
  }

  get length(): number {
    return this.#marks.length + this.#inner.length;
  }

  add(value: Value | null | undefined): void {
    this.#marks.add(value === null || value === undefined);
    this.#inner.add(value ?? (0 as Value));
  }

  writePrefix(): void {}

  moveTo(out: RowWriter): void {
    this.#marks.moveTo(out);
    this.#inner.moveTo(out);
  }
}
