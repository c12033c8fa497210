import type { Range } from "../../input/time.ts";
import type { Proportion } from "../statistics/proportions.ts";

/** The runs that ended in a very short interval: from the first of them to the last. */
export type Slice = Proportion & Range;

export interface ChangePoints {
  /** The most likely moment, and the range of those that fit nearly as well. */
  onset: number;
  onsetRange: Range;
  /** The last affected run. It is a recovery only if enough healthy runs follow. */
  last: number;
  recoveryRange: Range | null;
}

/** In log-likelihood: about 50 times less likely than the best. */
const PLAUSIBLE_MARGIN = 4;
/** To call an incident over while it goes on is the worse mistake, so that takes odds of about 1,000 to 1. */
const RECOVERY_EVIDENCE = 7;

/**
 * The stretch of slices that the incident's rate explains best, given that the others have the usual rate.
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
  // A change at a place came after the slice before it, and no later than the end of its own.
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
