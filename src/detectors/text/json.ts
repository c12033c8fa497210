import { parseJson as tryJson } from "../../otlp/attributes.ts";

/** Values nested deeper than this are skipped, so that no input can overflow the stack. */
const MAX_DEPTH = 32;

/** Returns undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  return /^\s*(?:[[{"\d-]|true|false|null)/.test(text) ? tryJson(text) : undefined;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Serialises a value so that key order and spacing make no difference. */
export function canonicalJson(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) return "…";
  if (Array.isArray(value)) return `[${value.map((item) => canonicalJson(item, depth + 1)).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const fields = Object.keys(value).sort();
  return `{${fields.map((key) => `${key}:${canonicalJson(value[key], depth + 1)}`).join()}}`;
}

export interface Leaf {
  /** The nearest key above the value. */
  field: string;
  value: string | number;
}

export function leavesOf(value: unknown, field = "", leaves: Leaf[] = [], depth = 0): Leaf[] {
  if (typeof value === "string" || typeof value === "number") leaves.push({ field, value });
  else if (depth >= MAX_DEPTH) return leaves;
  else if (Array.isArray(value)) for (const item of value) leavesOf(item, field, leaves, depth + 1);
  else if (isObject(value)) for (const key of Object.keys(value)) leavesOf(value[key], key, leaves, depth + 1);
  return leaves;
}
