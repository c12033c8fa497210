import { sum } from "../../statistics/sums.ts";
import { seeded } from "./random.ts";

/** One task's value in each trial of two releases. Higher is worse. */
export interface Pair {
  baseline: number[];
  candidate: number[];
}

/**
 * Computes a task's statistic for one release from the total of its trials' values. It must not fall as the total
 * grows.
 */
export type Statistic = (total: number, trials: number) => number;

export const average: Statistic = (total, trials) => total / trials;

const PERMUTATIONS = 4999;
/**
 * Once this many permutations are as extreme as the data, more cannot change the decision (Besag and Clifford's rule).
 */
const EARLY_STOP_COUNT = 100;

/**
 * A one-sided permutation test, stratified by task, of whether the candidate is worse. Its statistic is the mean of the
 * tasks' differences.
 *
 * If nothing changed, each trial could belong to either release, so trials are permuted within their task. That is
 * exact for any trial counts. Flipping the signs of the differences is not: when one release has fewer trials, the
 * differences are skewed, and an unchanged agent fails far too often.
 */
export function pValue(pairs: Pair[], statistic: Statistic = average): number {
  const tasks = pairs.flatMap(({ baseline, candidate }) => {
    const values = Float64Array.from([...candidate, ...baseline]);
    if (values.every((value) => value === values[0])) return [];
    const total = values.reduce((all, value) => all + value);
    const difference = (own: number) => statistic(own, candidate.length) - statistic(total - own, baseline.length);
    return { values, drawn: candidate.length, difference, observed: difference(sum(candidate, (value) => value)) };
  });
  const observed = sum(tasks, (task) => task.observed);
  const rounding = 1e-9 * sum(tasks, (task) => Math.abs(task.difference(0)));

  const random = seeded(1);
  let asExtreme = 0;
  for (let permutation = 1; permutation <= PERMUTATIONS; permutation++) {
    let permuted = 0;
    for (const { values, drawn, difference } of tasks) permuted += difference(totalOfDraw(values, drawn, random));
    if (permuted >= observed - rounding && ++asExtreme === EARLY_STOP_COUNT) return EARLY_STOP_COUNT / permutation;
  }
  return (asExtreme + 1) / (PERMUTATIONS + 1);
}

function totalOfDraw(values: Float64Array, drawn: number, random: () => number): number {
  let total = 0;
  for (let at = 0; at < drawn; at++) {
    const other = at + Math.floor(random() * (values.length - at));
    const value = values[other] as number;
    values[other] = values[at] as number;
    values[at] = value;
    total += value;
  }
  return total;
}

/** The smallest p-value that these numbers of trials can give, whatever their results. */
export function smallestPValue(pairs: Pair[]): number {
  let probability = 1;
  for (const { baseline, candidate } of pairs) {
    for (let at = 1; at <= candidate.length; at++) probability *= at / (baseline.length + at);
  }
  return Math.max(probability, 1 / (PERMUTATIONS + 1));
}
