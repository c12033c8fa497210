import type { Attributes, Text } from "./attributes.ts";
import { type Batch, MAX_NESTING, TOO_DEEP } from "./batch.ts";
import { textOf, type Value } from "./values.ts";
import { delimited, fixed64, varint, type WireReader } from "./wire-reader.ts";

const ANY_VALUE = {
  string: delimited(1),
  bool: varint(2),
  int: varint(3),
  double: fixed64(4),
  array: delimited(5),
  map: delimited(6),
  bytes: delimited(7),
};
const KEY = delimited(1);
const VALUE = delimited(2);
const ELEMENT = delimited(1);

/** Reads the `KeyValue` message that comes next into `attributes`. */
export function readAttribute(wire: WireReader, attributes: Attributes, batch: Batch): void {
  batch.countItem();
  const outer = wire.enter();
  let key = "";
  let text: Text = "";
  while (wire.more) {
    const tag = wire.varint();
    if (tag === KEY) key = wire.key();
    else if (tag === VALUE) text = readText(wire, batch);
    else wire.skip(tag);
  }
  wire.leave(outer);
  attributes.set(key, text);
}

/** Reads the `AnyValue` message that comes next, in its stored form. */
export function readText(wire: WireReader, batch: Batch): Text {
  const outer = wire.enter();
  let text: Text = "";
  while (wire.more) {
    const tag = wire.varint();
    if (tag === ANY_VALUE.string) {
      text = wire.text();
    } else {
      const value = readMember(wire, tag, batch, 0);
      if (value !== undefined) text = textOf(value);
    }
  }
  wire.leave(outer);
  return text;
}

function readValue(any: WireReader, batch: Batch, depth: number): Value {
  batch.countItem();
  let value: Value = null;
  while (any.more) value = readMember(any, any.varint(), batch, depth) ?? value;
  return value;
}

function readMember(any: WireReader, tag: number, batch: Batch, depth: number): Value | undefined {
  switch (tag) {
    case ANY_VALUE.string:
      return any.string();
    case ANY_VALUE.bool:
      return any.varint() !== 0;
    case ANY_VALUE.int: {
      const value = any.int64();
      return typeof value === "bigint" ? String(value) : value;
    }
    case ANY_VALUE.double:
      return any.double();
    case ANY_VALUE.bytes:
      return any.bytesAs("base64");
    case ANY_VALUE.array:
    case ANY_VALUE.map: {
      const list = any.message();
      if (depth >= MAX_NESTING) return TOO_DEEP;
      return tag === ANY_VALUE.array
        ? elements(list, (element) => readValue(element, batch, depth + 1))
        : Object.fromEntries(elements(list, (pair) => readPair(pair, batch, depth + 1)));
    }
    default:
      any.skip(tag);
      return undefined;
  }
}

function readPair(pair: WireReader, batch: Batch, depth: number): [string, Value] {
  batch.countItem();
  const entry: [string, Value] = ["", null];
  while (pair.more) {
    const tag = pair.varint();
    if (tag === KEY) entry[0] = pair.string();
    else if (tag === VALUE) entry[1] = readValue(pair.message(), batch, depth);
    else pair.skip(tag);
  }
  return entry;
}

function elements<T>(list: WireReader, readElement: (element: WireReader) => T): T[] {
  const all: T[] = [];
  while (list.more) {
    const tag = list.varint();
    if (tag === ELEMENT) all.push(readElement(list.message()));
    else list.skip(tag);
  }
  return all;
}
