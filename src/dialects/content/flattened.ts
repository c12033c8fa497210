/**
 * Lists that an emitter spreads over many attributes, such as `llm.input_messages.0.message.role`.
 *
 *     itemsAt(attributes, ["gen_ai.prompt."]).map(objectOf) // [{ role: "user", content: "Hi" }]
 */
import { type Attributes, asString, type Text } from "../../otlp/attributes.ts";
import { isObject, type JsonObject } from "./json.ts";

/** The attributes of one list item. Each key is the part after the index, and values are not yet decoded. */
export type Item = [key: string, value: Text][];

/** The items under the first prefix that has any, ordered by index. */
export function itemsAt(attributes: Attributes, prefixes: string[]): Item[] {
  for (const prefix of prefixes) {
    const last = prefix.length - 1;
    let items: Map<number, Item> | undefined;
    for (const key of attributes.keys()) {
      // Checking one character first is a fast filter, because many keys begin alike and few have a dot where the
      // prefix ends. The length is checked before that, because V8 is slow to read past the end of a string.
      if (key.length <= last || key.charCodeAt(last) !== prefix.charCodeAt(last) || !key.startsWith(prefix)) continue;
      const dot = key.indexOf(".", prefix.length);
      const index = dot < 0 ? Number.NaN : Number(key.slice(prefix.length, dot));
      if (!Number.isInteger(index)) continue;
      items ??= new Map();
      const item = items.get(index) ?? [];
      items.set(index, item);
      item.push([key.slice(dot + 1), attributes.get(key) ?? ""]);
    }
    if (items) return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
  }
  return [];
}

/** OpenInference wraps each object in a level that only names its type. */
const WRAPPERS = new Set(["message", "message_content", "tool_call", "tool", "document"]);
const MAX_LEVELS = 8;

export function objectOf(item: Item): JsonObject {
  const root: JsonObject = Object.create(null);
  for (const [key, value] of item) {
    const path = key.split(".", MAX_LEVELS);
    const leaf = path.pop() ?? "";
    let holder = root;
    for (const level of path.filter((name) => !WRAPPERS.has(name))) {
      if (!isObject(holder[level])) holder[level] = Object.create(null);
      holder = holder[level] as JsonObject;
    }
    holder[leaf] = asString(value);
  }
  return withLists(root) as JsonObject;
}

/** An object whose keys are indexes stands for an array. Its values come in the order of those indexes. */
function withLists(value: unknown): unknown {
  if (!isObject(value)) return value;
  for (const key in value) value[key] = withLists(value[key]);
  return Object.keys(value).every((key) => /^\d+$/.test(key)) ? Object.values(value) : value;
}

export const bytesOf = (items: Item[]): number =>
  items.reduce((sum, item) => item.reduce((bytes, [, value]) => bytes + Buffer.byteLength(value), sum), 0);
