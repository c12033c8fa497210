import type { Proportion } from "./proportions.ts";

/** Two groups that are alike but for the thing under test. */
export interface Stratum {
  sample: Proportion;
  control: Proportion;
}

const term = (observed: number, expected: number): number =>
  observed > 0 ? observed * Math.log(observed / expected) : 0;

/** Hoeffding's bound on the chance of so many hits. It holds for draws without replacement, and with unequal chances. */
function tailBound(hits: number, expected: number, draws: number): number {
  return hits > expected ? Math.exp(-term(hits, expected) - term(draws - hits, draws - expected)) : 1;
}

/**
 * An upper bound on the one-sided p-value that the samples have more hits than their controls, where each sample is
 * compared only with its own control. It needs no minimum count, unlike the Cochran-Mantel-Haenszel test.
 */
export function stratifiedPValue(strata: Stratum[]): number {
  const sample = { hits: 0, expected: 0, runs: 0 };
  const control = { misses: 0, expected: 0, runs: 0 };
  for (const each of strata) {
    if (each.sample.runs === 0 || each.control.runs === 0) continue;
    const rate = (each.sample.hits + each.control.hits) / (each.sample.runs + each.control.runs);
    sample.hits += each.sample.hits;
    sample.expected += rate * each.sample.runs;
    sample.runs += each.sample.runs;
    control.misses += each.control.runs - each.control.hits;
    control.expected += (1 - rate) * each.control.runs;
    control.runs += each.control.runs;
  }
  // Both bound the same event, and the one for the smaller group is the tighter.
  return Math.min(
    tailBound(sample.hits, sample.expected, sample.runs),
    tailBound(control.misses, control.expected, control.runs),
  );
}
