import { byOrder } from "./tree.ts";

interface Ordered {
  order: number;
}

export interface PairingRule<Offer, Taker> {
  /** Only equal keys pair, and `undefined` pairs with nothing. */
  offerKey(offer: Offer): string | undefined;
  takerKey(taker: Taker): string | undefined;
  /** Whether a taker may go back to an earlier batch once the latest is used up. */
  reachesBack: boolean;
}

/**
 * Pairs each taker with the first free offer of the latest batch before it, a batch being the offers that share an
 * `order`. Rules are tried one after the other on what is left. Going by the latest copes with reused ids.
 */
export function pair<Offer extends Ordered, Taker extends Ordered>(
  offers: Offer[],
  takers: Taker[],
  rules: PairingRule<Offer, Taker>[],
): Map<Offer, Taker> {
  const pairs = new Map<Offer, Taker>();
  if (offers.length === 0 || takers.length === 0) return pairs;
  const sorted = offers.toSorted(byOrder);
  let waiting = takers.toSorted(byOrder);

  for (const rule of rules) {
    if (waiting.length === 0 || pairs.size === offers.length) break;
    const batches = new Map<string | undefined, { order: number; free: Offer[]; taken: number }[]>();
    let next = 0;
    waiting = waiting.filter((taker) => {
      for (let offer = sorted[next]; offer && offer.order < taker.order; offer = sorted[++next]) {
        const key = rule.offerKey(offer);
        if (key === undefined) continue;
        const stack = batches.get(key) ?? [];
        batches.set(key, stack);
        if (stack.at(-1)?.order !== offer.order) stack.push({ order: offer.order, free: [], taken: 0 });
        if (!pairs.has(offer)) stack.at(-1)?.free.push(offer);
      }
      const stack = batches.get(rule.takerKey(taker)) ?? [];
      let batch = stack.at(-1);
      while (rule.reachesBack && batch && batch.taken >= batch.free.length) {
        stack.pop();
        batch = stack.at(-1);
      }
      const offer = batch?.free[batch.taken++];
      if (offer) pairs.set(offer, taker);
      return !offer;
    });
  }
  return pairs;
}
