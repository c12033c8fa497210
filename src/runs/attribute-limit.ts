/** Chooses which attributes to keep when there are too many. The choice depends only on the keys, not on their order. */
import { MAX_RUN_ATTRIBUTES } from "../contract/run-attributes.ts";
import type { AttributePair } from "./observation.ts";

/** The words in the keys that people most often filter and group by. */
const PREFERRED_WORDS = new Set(
  `tenant customer account organization organisation org workspace team project plan tier
   region zone cluster namespace route feature flag experiment variant`.split(/\s+/),
);

const isPreferred = (key: string): boolean =>
  key.split(/[._-]|(?=[A-Z][a-z])/).some((word) => PREFERRED_WORDS.has(word.toLowerCase()));

export const byKey = ([a]: AttributePair, [b]: AttributePair): number => (a < b ? -1 : 1);

/**
 * Preferred keys come first. Within each class, the namespaces take turns, so that one with hundreds of keys cannot push
 * out the others. Keys without a dot count as one namespace, and a namespace gives its shortest keys first.
 */
export function withinLimit(pairs: AttributePair[]): AttributePair[] {
  if (pairs.length <= MAX_RUN_ATTRIBUTES) return pairs;
  const turns = new Map<string, number>();
  return pairs
    .toSorted((a, b) => a[0].length - b[0].length || byKey(a, b))
    .map((pair) => {
      const [key] = pair;
      const rank = isPreferred(key) ? 0 : 1;
      const namespace = `${rank} ${key.slice(0, key.indexOf(".") + 1)}`;
      const turn = turns.get(namespace) ?? 0;
      turns.set(namespace, turn + 1);
      return { pair, rank, turn };
    })
    .sort((a, b) => a.rank - b.rank || a.turn - b.turn)
    .slice(0, MAX_RUN_ATTRIBUTES)
    .map(({ pair }) => pair);
}
