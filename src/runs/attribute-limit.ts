/** Chooses which attributes to keep when there are too many. The choice does not depend on their order. */
import { MAX_RUN_ATTRIBUTES } from "../contract/run-attributes.ts";
import type { AttributePair } from "./observation.ts";

/** The words in the keys that people most often filter and group by. */
const PREFERRED_WORDS = new Set(
  `tenant customer account organization organisation org workspace team project plan tier
   region zone cluster namespace route feature flag experiment variant`.split(/\s+/),
);

export const wordsOfKey = (key: string): string[] =>
  key.split(/[._-]|(?=[A-Z][a-z])/).map((word) => word.toLowerCase());

const isPreferred = (key: string): boolean => wordsOfKey(key).some((word) => PREFERRED_WORDS.has(word));

export const byKey = ([a]: AttributePair, [b]: AttributePair): number => (a < b ? -1 : 1);

/** The first keys of a namespace that has preferred words in all of them, such as `feature_flag`, are enough. */
const PREFERRED_PER_NAMESPACE = 8;

/**
 * Preferred keys come first. After them, the namespaces take turns, so that one with hundreds of keys cannot push out the
 * others. Keys without a dot count as one namespace, and a namespace gives its shortest keys first.
 */
export function byImportance(pairs: AttributePair[]): AttributePair[] {
  const turns = new Map<string, number>();
  return pairs
    .toSorted((a, b) => a[0].length - b[0].length || byKey(a, b))
    .map((pair) => {
      const [key, value] = pair;
      const group = value === "" ? 2 : isPreferred(key) ? 0 : 1;
      const namespace = `${group} ${key.slice(0, key.indexOf(".") + 1)}`;
      const turn = turns.get(namespace) ?? 0;
      turns.set(namespace, turn + 1);
      return { pair, rank: group === 0 && turn >= PREFERRED_PER_NAMESPACE ? 1 : group, turn };
    })
    .sort((a, b) => a.rank - b.rank || a.turn - b.turn)
    .map(({ pair }) => pair);
}

export const withinLimit = (pairs: AttributePair[]): AttributePair[] =>
  pairs.length <= MAX_RUN_ATTRIBUTES ? pairs : byImportance(pairs).slice(0, MAX_RUN_ATTRIBUTES);
