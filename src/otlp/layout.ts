/**
 * A layout is the list of a record's attribute keys, in order. Spans from one place in a sender's code have the same
 * layout, so what depends on the keys alone is worked out once for all of them.
 *
 *     const contentFlagsOf = memoizeByLayout((keys) => keys.map(isContent));
 *     contentFlagsOf(record.attributes.layout) // [false, true, …]
 */
export type Layout = readonly string[];

const SLOT_BITS = 9;
/** Longer layouts come from numbered keys, such as `gen_ai.prompt.7.role`, and seldom repeat. */
const MAX_KEYS = 64;
const MAX_CHARACTERS = 4096;

interface Entry {
  keys: Layout;
  hasRepeated: boolean;
}

const recent: (Entry | undefined)[] = new Array(2 ** SLOT_BITS).fill(undefined);
const shared = new WeakSet<Layout>();

/** Returns the same array as for an earlier record with these keys, if that is still known. */
export function layoutOf(keys: string[]): Layout {
  if (keys.length > MAX_KEYS) return keys;
  let hash = 0;
  let characters = 0;
  for (const key of keys) {
    characters += key.length;
    hash = Math.imul(hash ^ (key.length << 8) ^ key.charCodeAt(key.length - 1), 0x9e3779b1);
  }
  if (characters > MAX_CHARACTERS) return keys;
  // A layout may be in either of two slots, so that two common ones do not keep replacing each other.
  const slot = hash >>> (32 - SLOT_BITS);
  const first = recent[slot];
  const second = recent[slot ^ 1];
  if (first && isSame(first.keys, keys)) return reuse(first);
  if (second && isSame(second.keys, keys)) return reuse(second);
  if (first) recent[slot ^ 1] = first;
  recent[slot] = { keys, hasRepeated: false };
  return keys;
}

function reuse(entry: Entry): Layout {
  if (!entry.hasRepeated) shared.add(entry.keys);
  entry.hasRepeated = true;
  return entry.keys;
}

function isSame(known: Layout, keys: string[]): boolean {
  if (known.length !== keys.length) return false;
  for (let index = 0; index < keys.length; index++) if (known[index] !== keys[index]) return false;
  return true;
}

/** Whether several records have had this very layout, so that preparing for more of them is worth its cost. */
export const isShared = (layout: Layout): boolean => shared.has(layout);

/** Memoises a function of a record's keys. */
export function memoizeByLayout<Result extends object>(compute: (keys: Layout) => Result): (layout: Layout) => Result {
  const cache = new WeakMap<Layout, Result>();
  return (layout) => {
    let result = cache.get(layout);
    if (result === undefined) {
      result = compute(layout);
      if (isShared(layout)) cache.set(layout, result);
    }
    return result;
  };
}
