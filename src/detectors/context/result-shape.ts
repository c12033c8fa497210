import type { Run } from "../../runs/run.ts";
import type { ToolStep } from "../../runs/step.ts";
import { isObject, parseJson } from "../text/json.ts";
import { toolFailureOf } from "./tool-failure.ts";

/** A key that contains an address or an id is data, so it does not count as a field. */
const FIELD_NAME = /^[a-z_][a-z_-]{0,40}\d?$/i;
const MAX_FIELDS = 64;
const MAX_LENGTH = 200_000;
const SAMPLED_ITEMS = 20;

const shapes = new WeakMap<ToolStep, string>();

/** Parses a tool's result, and unwraps it from MCP's list of text parts. Returns undefined if it is not JSON. */
export function resultValue({ result }: ToolStep): unknown {
  const value = result !== null && result.length <= MAX_LENGTH ? parseJson(result) : undefined;
  if (!isObject(value)) return value;
  const [part] = Array.isArray(value.content) ? value.content : [];
  const isWrapped = isObject(part) && part.type === "text" && typeof part.text === "string";
  return value.structuredContent ?? (isWrapped ? parseJson(String(part.text)) : value);
}

/**
 * The shape of a successful result: its fields, two levels deep, as in `id items items.sku`, or `""` if it has none.
 */
export function shapeOf(step: ToolStep): string {
  let shape = shapes.get(step);
  if (shape === undefined) {
    const isSuccessfulJson = /^\s*[[{]/.test(step.result ?? "") && !toolFailureOf(step, "", "text");
    shape = isSuccessfulJson ? fieldsOf(resultValue(step)).sort().slice(0, MAX_FIELDS).join(" ") : "";
    shapes.set(step, shape);
  }
  return shape;
}

function fieldsOf(value: unknown): string[] {
  const first = Array.isArray(value) ? value[0] : value;
  const fields: string[] = [];
  for (const key of keysOf(value)) {
    fields.push(key);
    if (typeof first[key] === "object") for (const inner of keysOf(first[key])) fields.push(`${key}.${inner}`);
  }
  return fields;
}

/** The fields of a list are those that its items have in common. */
function keysOf(value: unknown): string[] {
  const items = Array.isArray(value) ? value.slice(0, SAMPLED_ITEMS) : [value];
  if (!items.every(isObject)) return [];
  const keys = Object.keys(items[0] ?? {}).slice(0, MAX_FIELDS);
  return keys.filter((key) => FIELD_NAME.test(key) && items.every((item) => Object.hasOwn(item, key)));
}

/** The distinct result shapes in a run. Each entry is the shape, a tab and the tool's name. */
export function toolShapes({ steps, content }: Run): string[] {
  const entries = new Set<string>();
  for (const step of content === "text" ? steps : []) {
    if (step.kind === "tool" && shapeOf(step)) entries.add(`${shapeOf(step)}\t${step.name.slice(0, 200)}`);
  }
  return [...entries];
}
