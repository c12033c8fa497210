import type { Range } from "../../input/time.ts";
import type { Proportion } from "../../statistics/proportions.ts";

/** The runs that ended in one very short interval. The range runs from the first of them to the last. */
export type Slice = Proportion & Range;

export interface ChangePoints {
  /** The most likely start of the incident, and the range of times that fit nearly as well. */
  onset: number;
  onsetRange: Range;
  /** The last affected run. It is a recovery only if enough healthy runs follow. */
  last: number;
  recoveryRange: Range | null;
}

/** A difference in log-likelihood. A time is plausible if it is at most about 50 times less likely than the best. */
const PLAUSIBLE_MARGIN = 4;
/** Reporting a recovery too early is the worse mistake, so a recovery needs odds of about 1,000 to 1. */
const RECOVERY_EVIDENCE = 7;

/**
 * Finds the range of slices that best fits the incident's rate, given that the other slices have the usual rate.
 * `isOver` says that the time after the slices is known to be healthy.
 */
export function findChangePoints(
  slices: Slice[],
  inside: Proportion,
  outside: Proportion,
  isOver: boolean,
): ChangePoints | undefined {
  const [high, low] = [inside, outside].map(({ hits, runs }) => (hits + 0.5) / (runs + 1)) as [number, number];
  const [forHit, forMiss] = [Math.log(high / low), Math.log((1 - high) / (1 - low))];
  const totals = [0];
  let lowest = 0;
  let best = { start: 0, end: 0, gain: 0 };
  const totalAt = (index: number) => totals[index] as number;
  for (const [index, { hits, runs }] of slices.entries()) {
    totals.push(totalAt(index) + hits * forHit + (runs - hits) * forMiss);
    const gain = totalAt(index + 1) - totalAt(lowest);
    if (gain > best.gain) best = { start: lowest, end: index + 1, gain };
    if (gain <= 0) lowest = index + 1;
  }
  const [first, last] = [slices[best.start], slices[best.end - 1]];
  if (!first || !last) return undefined;

  const places = [...totals.keys()];
  const starts = places.filter((at) => at < best.end && totalAt(at) - totalAt(best.start) < PLAUSIBLE_MARGIN);
  const ends = places.filter((at) => at > best.start && totalAt(best.end) - totalAt(at) < PLAUSIBLE_MARGIN);
  // A change at an index happened after the previous slice began, and no later than the end of the slice at that index.
  const span = (at: number[]): Range => ({
    from: (slices[(at[0] as number) - 1] ?? (slices[0] as Slice)).from,
    to: (slices[at.at(-1) as number] ?? (slices.at(-1) as Slice)).to,
  });
  return {
    onset: first.from,
    onsetRange: span(starts),
    last: last.to,
    recoveryRange: isOver || totalAt(best.end) - totalAt(slices.length) >= RECOVERY_EVIDENCE ? span(ends) : null,
  };
}
