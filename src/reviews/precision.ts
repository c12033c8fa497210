import { type Interval, wilsonInterval } from "../statistics/proportions.ts";

export interface ReviewCounts {
  right: number;
  reviewed: number;
  /** The sum, over the runs, of the square of each run's number of reviewed findings. */
  squares: number;
}

/**
 * Returns the share of findings that are right, with its 95% interval. The findings of one run tend to be right or
 * wrong together, so the interval is Wilson's for Kish's effective sample size: fifty in one run count as one.
 */
export function precisionOf({ right, reviewed, squares }: ReviewCounts): {
  precision: number | null;
  interval: Interval | null;
} {
  if (reviewed === 0) return { precision: null, interval: null };
  return { precision: right / reviewed, interval: wilsonInterval(right / reviewed, reviewed ** 2 / squares) };
}
