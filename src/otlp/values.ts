import type { Text } from "./attributes.ts";

/** An OTLP `AnyValue`. Bytes are base64, and an integer past 2^53 is its decimal digits. */
export type Value = string | number | boolean | null | Value[] | { [key: string]: Value };

/** Text of this length or more is kept as bytes, which can be searched and stored without decoding. */
export const LONG_TEXT = 512;

/** The stored form of a value: see `Attributes`. */
export function textOf(value: Value | Buffer): Text {
  if (value === null) return "";
  if (typeof value === "number") return String(value);
  if (Buffer.isBuffer(value)) return value;
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  return text.length >= LONG_TEXT ? Buffer.from(text) : text;
}
