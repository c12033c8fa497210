/** `hits` counts the runs that meet some condition, out of `runs`. */
export interface Proportion {
  hits: number;
  runs: number;
}

export const rateOf = ({ hits, runs }: Proportion): number => (runs > 0 ? hits / runs : 0);
export const subtract = (whole: Proportion, part: Proportion): Proportion => ({
  hits: whole.hits - part.hits,
  runs: whole.runs - part.runs,
});

export type Interval = [low: number, high: number];

export const Z_95 = 1.96;

/** Wilson's score interval for a share in a sample of this size. By default it is the one at 95%. */
export function wilsonInterval(share: number, size: number, quantile = Z_95): Interval {
  const shrinkage = quantile ** 2 / size;
  const half = Math.sqrt(shrinkage * share * (1 - share) + shrinkage ** 2 / 4);
  return [
    Math.max(0, (share + shrinkage / 2 - half) / (1 + shrinkage)),
    Math.min(1, (share + shrinkage / 2 + half) / (1 + shrinkage)),
  ];
}

const part = (count: number, runs: number): number => (count > 0 ? count * Math.log(count / runs) : 0);
const likelihood = (hits: number, runs: number): number => part(hits, runs) + part(runs - hits, runs);

/**
 * Returns the evidence that `high` has the higher rate as a log-likelihood ratio, or 0 if its rate is not higher. With
 * equal rates, a value of x is reached with a probability below e^-x.
 */
export function compareProportions(high: Proportion, low: Proportion): number {
  if (high.hits * low.runs <= low.hits * high.runs) return 0;
  return (
    likelihood(high.hits, high.runs) +
    likelihood(low.hits, low.runs) -
    likelihood(high.hits + low.hits, high.runs + low.runs)
  );
}
