import { LRUCache } from "lru-cache";

const MAX_CHARACTERS = 2 ** 20;

/**
 * Memoises a pure function of a system prompt, with which every run of an agent begins. The key is the prompt's length,
 * because hashing a long text costs as much as the work that is saved. Of two prompts with one length, the later is kept.
 */
export function memoizeByPrompt(compute: (prompt: string) => string): (prompt: string) => string {
  const cache = new LRUCache<number, { prompt: string; result: string }>({
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (_, length) => length + 100,
  });
  return (given) => {
    const known = cache.get(given.length);
    if (known?.prompt === given) return known.result;
    // A slice would keep the whole text that it came from in memory.
    const prompt = structuredClone(given);
    const result = compute(prompt);
    cache.set(prompt.length, { prompt, result });
    return result;
  };
}
