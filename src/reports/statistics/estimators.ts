import { type Interval, wilsonInterval, Z_95 } from "../../statistics/proportions.ts";
import { mean, sum } from "../../statistics/sums.ts";

/**
 * For k from 1 to `maxK`, returns the probability that k trials drawn without replacement from `all` are all in
 * `chosen`. Trials are given as their sampling weights. With equal weights this is C(chosen, k) / C(all, k), the
 * unbiased estimator of p^k. Otherwise each set of k trials counts by the product of its weights.
 */
export function probabilitiesOfAll(chosen: number[], all: number[], maxK: number): number[] {
  const length = Math.min(maxK, all.length);
  // Scaled so that no product of weights overflows.
  const scale = length / sum(all, (weight) => weight);
  const setWeights = (weights: number[]): number[] => {
    const totals = [1, ...new Array<number>(length).fill(0)];
    for (const weight of weights) {
      for (let k = length; k > 0; k--) totals[k] = (totals[k] ?? 0) + (totals[k - 1] ?? 0) * weight * scale;
    }
    return totals.slice(1);
  };
  const possible = setWeights(all);
  return setWeights(chosen).map((total, index) => Math.min(1, total / (possible[index] ?? 1)));
}

/** Student's t at 97.5%, for 1 to 9 degrees of freedom. Beyond them the approximation is within 0.2%. */
const T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];
const studentT = (freedom: number): number => T[freedom - 1] ?? Z_95 + 2.372 / freedom + 2.823 / freedom ** 2;

/**
 * Returns a 95% confidence interval for the mean of one share per task. Trials of one task are correlated, so the
 * variance between tasks gives an effective sample size, and Wilson's interval is computed for that size. The variance
 * includes two pseudo-tasks of half weight, one always passing and one always failing, because a few tasks can agree by
 * accident.
 */
export function intervalOverTasks(shares: number[]): Interval | null {
  const tasks = shares.length;
  if (tasks < 2) return null;
  const share = mean(shares);
  const centre = (share * tasks + 0.5) / (tasks + 1);
  const squares = sum(shares, (each) => (each - centre) ** 2) + (centre ** 2 + (1 - centre) ** 2) / 2;
  const effectiveSize = (centre * (1 - centre) * tasks ** 2) / squares;
  return wilsonInterval(share, effectiveSize, studentT(tasks - 1));
}
