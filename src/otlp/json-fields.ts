import { Attributes } from "./attributes.ts";
import { type Batch, MAX_NESTING, RecordError, TOO_DEEP } from "./batch.ts";
import { textOf, type Value } from "./values.ts";

// In the proto3 mapping any field may be absent or null, which means its default.

export type Fields = Record<string, unknown>;

export function object(value: unknown, name: string): Fields {
  if (value === undefined || value === null) return {};
  if (typeof value !== "object" || Array.isArray(value)) throw new RecordError(`${name} must be an object`);
  return value as Fields;
}

export function list(value: unknown, name: string): unknown[] {
  if (value === undefined || value === null) return [];
  if (!Array.isArray(value)) throw new RecordError(`${name} must be an array`);
  return value;
}

export function string(value: unknown, name: string): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "object") throw new RecordError(`${name} must be a string`);
  return String(value).toWellFormed();
}

export function count(value: unknown): number {
  const number = typeof value === "object" ? 0 : Number(value);
  return Number.isInteger(number) && number > 0 ? number : 0;
}

/** OTLP forbids enum names, but general protobuf libraries write them. */
export function enumeration(value: unknown, names: readonly string[]): number {
  return count(value) || Math.max(0, typeof value === "string" ? names.indexOf(value) : 0);
}

export function nanos(value: unknown, name: string): bigint {
  if (value === undefined || value === null || value === "") return 0n;
  if (typeof value === "string" && /^-?\d{1,20}$/.test(value)) return BigInt.asUintN(64, BigInt(value));
  if (typeof value === "number" && Number.isFinite(value)) return BigInt.asUintN(64, BigInt(Math.round(value)));
  throw new RecordError(`${name} must be a whole number of nanoseconds`);
}

/**
 * Accepts hex, or the base64 that general protobuf libraries write, and tells them apart by length. Anything else gives
 * `""`.
 */
export function id(value: unknown, length: number): string {
  if (typeof value !== "string") return "";
  if (value.length === length) return /^[0-9a-f]*$/i.test(value) ? value.toLowerCase() : "";
  return /^[\w+/-]{11,22}==?$/.test(value) ? Buffer.from(value, "base64").toString("hex") : "";
}

export const attributes = (pairs: unknown, batch: Batch): Attributes =>
  new Attributes(entries(pairs, batch, 0).map(([key, value]) => [key, textOf(value)]));

function entries(pairs: unknown, batch: Batch, depth: number): [string, Value][] {
  return list(pairs, "attributes").map((pair) => {
    const { key, value } = object(pair, "an attribute");
    return [string(key, "an attribute's key"), anyValue(value, batch, depth)];
  });
}

export function anyValue(value: unknown, batch: Batch, depth = 0): Value {
  batch.countItem();
  const any = object(value, "a value");
  if (any.stringValue != null) return string(any.stringValue, "stringValue");
  if (any.intValue != null) return integer(string(any.intValue, "intValue"));
  if (any.doubleValue != null) return Number(string(any.doubleValue, "doubleValue"));
  if (any.boolValue != null) return any.boolValue === true || any.boolValue === "true";
  if (any.bytesValue != null) return string(any.bytesValue, "bytesValue");
  if (any.arrayValue == null && any.kvlistValue == null) return null;
  if (depth >= MAX_NESTING) return TOO_DEEP;
  if (any.kvlistValue != null) {
    return Object.fromEntries(entries(object(any.kvlistValue, "kvlistValue").values, batch, depth + 1));
  }
  const { values } = object(any.arrayValue, "arrayValue");
  return list(values, "arrayValue.values").map((element) => anyValue(element, batch, depth + 1));
}

const integer = (digits: string): Value => (Number.isSafeInteger(Number(digits)) ? Number(digits) : digits);
