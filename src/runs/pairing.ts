/** Pairs items with later items that answer them, such as tool requests with their executions. */
import { byOrder } from "./tree.ts";

interface Ordered {
  order: number;
}

export interface PairingRule<Earlier, Later> {
  /** Only items with equal keys are paired. The key `undefined` matches nothing. */
  earlierKey(earlier: Earlier): string | undefined;
  laterKey(later: Later): string | undefined;
  /** Whether a later item may take from an older batch once the latest batch is used up. */
  searchesOlderBatches: boolean;
}

/**
 * Pairs each later item with the first unpaired item of the latest batch before it. A batch is the earlier items that
 * have the same `order`. Each rule is applied in turn to the items that are still unpaired. Taking the latest batch
 * gives the right pair when ids are reused.
 */
export function pair<Earlier extends Ordered, Later extends Ordered>(
  earlierItems: Earlier[],
  laterItems: Later[],
  rules: PairingRule<Earlier, Later>[],
): Map<Earlier, Later> {
  const pairs = new Map<Earlier, Later>();
  if (earlierItems.length === 0 || laterItems.length === 0) return pairs;
  const sorted = earlierItems.toSorted(byOrder);
  let unpaired = laterItems.toSorted(byOrder);

  for (const rule of rules) {
    if (unpaired.length === 0 || pairs.size === earlierItems.length) break;
    const batches = new Map<string | undefined, { order: number; free: Earlier[]; taken: number }[]>();
    let next = 0;
    unpaired = unpaired.filter((later) => {
      for (let earlier = sorted[next]; earlier && earlier.order < later.order; earlier = sorted[++next]) {
        const key = rule.earlierKey(earlier);
        if (key === undefined) continue;
        const stack = batches.get(key) ?? [];
        batches.set(key, stack);
        if (stack.at(-1)?.order !== earlier.order) stack.push({ order: earlier.order, free: [], taken: 0 });
        if (!pairs.has(earlier)) stack.at(-1)?.free.push(earlier);
      }
      const stack = batches.get(rule.laterKey(later)) ?? [];
      let batch = stack.at(-1);
      while (rule.searchesOlderBatches && batch && batch.taken >= batch.free.length) {
        stack.pop();
        batch = stack.at(-1);
      }
      const earlier = batch?.free[batch.taken++];
      if (earlier) pairs.set(earlier, later);
      return !earlier;
    });
  }
  return pairs;
}
