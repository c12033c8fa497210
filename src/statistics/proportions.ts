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
