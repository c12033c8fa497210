import { LRUCache } from "lru-cache";

/** An LRU cache that takes memory as it fills. With the option `max`, every idle project would pay for all the entries. */
export const growingCache = <Value extends {}>(maxEntries: number): LRUCache<string, Value> =>
  new LRUCache<string, Value>({ maxSize: maxEntries, sizeCalculation: () => 1 });
