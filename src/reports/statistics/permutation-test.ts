import { seeded } from "./random.ts";
import { sum } from "./sums.ts";

/** One task's value in each trial of two releases. Higher is worse. */
export interface Pair {
  baseline: number[];
  candidate: number[];
}

/** A task's figure for one release, from the total of its trials' values. It must not fall as the total grows. */
export type Figure = (total: number, trials: number) => number;

export const average: Figure = (total, trials) => total / trials;

const SHUFFLES = 4999;
/** Once this many shuffles are as bad as the data, more of them change no verdict (Besag and Clifford's rule). */
const ENOUGH = 100;

/**
 * How often luck alone makes the candidate look this much worse, on the mean of the tasks' differences.
 *
 * If nothing changed, each task's trials could have gone to either release, so they are dealt out again within the
 * task. That is exact for any trial counts. Flipping the signs of the tasks' differences is not: where one release
 * has fewer trials the differences are skewed, and an unchanged agent fails far too often.
 */
export function pValue(pairs: Pair[], figure: Figure = average): number {
  const tasks = pairs.flatMap(({ baseline, candidate }) => {
    const values = Float64Array.from([...candidate, ...baseline]);
    if (values.every((value) => value === values[0])) return [];
    const total = values.reduce((all, value) => all + value);
    const difference = (own: number) => figure(own, candidate.length) - figure(total - own, baseline.length);
    return { values, drawn: candidate.length, difference, seen: difference(sum(candidate, (value) => value)) };
  });
  const seen = sum(tasks, (task) => task.seen);
  const rounding = 1e-9 * sum(tasks, (task) => Math.abs(task.difference(0)));

  const random = seeded(1);
  let asBad = 0;
  for (let shuffle = 1; shuffle <= SHUFFLES; shuffle++) {
    let dealt = 0;
    for (const { values, drawn, difference } of tasks) dealt += difference(totalOfDraw(values, drawn, random));
    if (dealt >= seen - rounding && ++asBad === ENOUGH) return ENOUGH / shuffle;
  }
  return (asBad + 1) / (SHUFFLES + 1);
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

/** The least that `pValue` could be with these numbers of trials, whatever their results. */
export function smallestPValue(pairs: Pair[]): number {
  let chance = 1;
  for (const { baseline, candidate } of pairs) {
    for (let at = 1; at <= candidate.length; at++) chance *= at / (baseline.length + at);
  }
  return Math.max(chance, 1 / (SHUFFLES + 1));
}
