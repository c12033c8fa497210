import type { Run } from "../../runs/run.ts";
import type { ToolStep } from "../../runs/step.ts";
import { isObject, parseJson } from "../text/json.ts";
import { toolFailureOf } from "./tool-failure.ts";

/** A key that contains an address or an id is data, so it does not count as a field. */
const FIELD_NAME = /^[a-z_][a-z_-]{0,40}\d?$/i;
const MAX_FIELDS = 64;
const MAX_LENGTH = 200_000;
const SAMPLED_ITEMS = 20;

/** A shape that a tool returned. The tool's name is cut to 200 characters. */
export interface ToolShape {
  tool: string;
  shape: string;
}

/** The shapes of a run's results. The baseline, a detector and the run's row all need them. */
interface RunShapes {
  byStep: Map<ToolStep, string>;
  /** Each distinct pair, under its entry in the run's row: the shape, a tab and the tool's name. */
  byEntry: Map<string, ToolShape>;
}

const NO_SHAPES: RunShapes = { byStep: new Map(), byEntry: new Map() };
const shapesBySteps = new WeakMap<Run["steps"], RunShapes>();
const isFieldName = (key: string): boolean => FIELD_NAME.test(key);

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
function shapeOf(step: ToolStep): string {
  const isSuccessfulJson = /^\s*[[{]/.test(step.result ?? "") && !toolFailureOf(step, "", "text");
  return isSuccessfulJson ? fieldsOf(resultValue(step)).sort().slice(0, MAX_FIELDS).join(" ") : "";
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
  if (!Array.isArray(value)) return isObject(value) ? Object.keys(value).slice(0, MAX_FIELDS).filter(isFieldName) : [];
  const items = value.slice(0, SAMPLED_ITEMS);
  if (!items.every(isObject)) return [];
  return keysOf(items[0]).filter((key) => items.every((item) => Object.hasOwn(item, key)));
}

export function shapesOf({ steps, content }: Run): RunShapes {
  if (content !== "text") return NO_SHAPES;
  const known = shapesBySteps.get(steps);
  if (known) return known;
  const shapes: RunShapes = { byStep: new Map(), byEntry: new Map() };
  for (const step of steps) {
    if (step.kind !== "tool") continue;
    const [tool, shape] = [step.name.slice(0, 200), shapeOf(step)];
    if (shape === "") continue;
    shapes.byStep.set(step, shape);
    shapes.byEntry.set(`${shape}\t${tool}`, { tool, shape });
  }
  shapesBySteps.set(steps, shapes);
  return shapes;
}
