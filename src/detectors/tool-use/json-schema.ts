/**
 * Checks a value against the structural part of a JSON Schema.
 *
 * Schemas come from telemetry, so nothing is compiled, fetched or run as a pattern, and the work is capped. A keyword
 * that is not understood, or a schema that is too costly, never counts against the value.
 */
import { isObject } from "../text/json.ts";

export interface Violation {
  /** `""` is the value as a whole. */
  path: string;
  problem: string;
}

const MAX_WORK = 5000;
const MAX_DEPTH = 40;
const TYPES: readonly unknown[] = ["null", "array", "object", "string", "number", "integer", "boolean"];

const typeOf = (value: unknown): string => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const childPath = (path: string, key: string | number): string => (path ? `${path}.${key}` : String(key));

/** `size` is the length of the value's JSON text. The work allowed grows with it, up to `MAX_WORK`. */
export function schemaViolations(value: unknown, root: unknown, size: number): Violation[] {
  let work = Math.max(0, MAX_WORK - 200 - size);

  function check(value: unknown, schema: unknown, path: string, depth: number): Violation[] {
    if (!isObject(schema) || depth > MAX_DEPTH || ++work > MAX_WORK) return [];
    if (value === null && schema.nullable === true) return [];
    const against = (other: unknown): Violation[] => check(value, other, path, depth + 1);
    const [choices, all, options] = [list(schema.anyOf ?? schema.oneOf), list(schema.allOf), list(schema.enum)];
    work += choices.length + all.length + options.length / 10;
    if (work > MAX_WORK) return [];

    const problem = problemOf(value, schema, options);
    if (problem) return [{ path, problem }];
    if (choices.length > 0 && choices.every((choice) => against(choice).length > 0)) {
      return [{ path, problem: "fits none of the allowed forms" }];
    }
    const found = [...all, resolveReference(schema.$ref, root)].flatMap(against);
    for (const [key, item, itemSchema] of childrenOf(value, schema)) {
      if (++work > MAX_WORK) break;
      if (itemSchema === false) found.push({ path: childPath(path, key), problem: "is not a known field" });
      else found.push(...check(item, itemSchema, childPath(path, key), depth + 1));
    }
    for (const key of isObject(value) ? list(schema.required) : []) {
      if (++work > MAX_WORK) break;
      if (typeof key === "string" && !Object.hasOwn(value as object, key)) {
        found.push({ path: childPath(path, key), problem: "is missing" });
      }
    }
    return found;
  }
  return check(value, root, "", 0).slice(0, 20);
}

function problemOf(value: unknown, schema: Record<string, unknown>, options: unknown[]): string | null {
  // Gemini writes its types in capitals.
  const declared = Array.isArray(schema.type) ? schema.type.slice(0, TYPES.length) : [schema.type];
  const types = declared.map((type) => (typeof type === "string" && type.length < 10 ? type.toLowerCase() : ""));
  const fits = types.includes(typeOf(value)) || (types.includes("integer") && Number.isInteger(value));
  if (!fits && types.length > 0 && types.every((type) => TYPES.includes(type)))
    return `should be ${types.join(" or ")}`;
  if (typeof value === "object") return null;
  const outside = options.length > 0 && !options.includes(value);
  if (outside || ("const" in schema && schema.const !== value)) return "is not an allowed value";
  if (typeof value !== "number") return null;
  if (typeof schema.minimum === "number" && value < schema.minimum) return `is below ${schema.minimum}`;
  return typeof schema.maximum === "number" && value > schema.maximum ? `is above ${schema.maximum}` : null;
}

function* childrenOf(value: unknown, schema: Record<string, unknown>): Iterable<[string | number, unknown, unknown]> {
  if (Array.isArray(value) && isObject(schema.items) && !schema.prefixItems) {
    for (const [index, item] of value.entries()) yield [index, item, schema.items];
  } else if (isObject(value) && (schema.properties ?? schema.additionalProperties) !== undefined) {
    const known = isObject(schema.properties) ? schema.properties : {};
    const rest = schema.patternProperties ? true : schema.additionalProperties;
    for (const key of Object.keys(value)) yield [key, value[key], Object.hasOwn(known, key) ? known[key] : rest];
  }
}

function resolveReference(reference: unknown, root: unknown): unknown {
  if (typeof reference !== "string" || reference.length > 200 || !/^#(?:\/|$)/.test(reference)) return undefined;
  const keys = reference.split("/").slice(1);
  return keys.reduce((schema, key) => (isObject(schema) ? schema[key] : undefined), root);
}
