import { parseJson } from "../../otlp/attributes.ts";

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});

export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A non-empty string, or `undefined`. */
export const nonEmptyString = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

export const stringsOf = (value: unknown): string[] => asArray(value).filter((item) => typeof item === "string");

/** A string as it is, and any other value as JSON. */
export const toText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

const OPENS_JSON = /^\s*[[{]/;

export const looksLikeJson = (text: string): boolean => OPENS_JSON.test(text);

/**
 * Emitters nest JSON in strings. This returns the array or object that a string holds, and any other value as it is.
 */
export const parseIfJson = (value: unknown): unknown =>
  typeof value === "string" && looksLikeJson(value) ? (parseJson(value) ?? value) : value;

/** A value that is stored as it was sent must not be nested so deeply that later recursion overflows the stack. */
export function isShallow(value: unknown, levels = 64): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}
