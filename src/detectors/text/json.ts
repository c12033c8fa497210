import { parseJson as tryJson } from "../../otlp/attributes.ts";

/** Deeper values are left alone, so that no nesting can exhaust the stack. */
const MAX_DEPTH = 32;

/** Undefined where the text is not JSON. */
export function parseJson(text: string): unknown {
  return /^\s*(?:[[{"\d-]|true|false|null)/.test(text) ? tryJson(text) : undefined;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The same text for values that differ only in key order or spacing. */
export function canonical(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) return "…";
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, depth + 1)).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const fields = Object.keys(value).sort();
  return `{${fields.map((key) => `${key}:${canonical(value[key], depth + 1)}`).join()}}`;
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
