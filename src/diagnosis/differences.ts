/** Lists what one group of runs has much more often than another, whether or not that is a cause. */
import { groupBy } from "../runs/group-by.ts";
import { type Stratum, stratifiedPValue } from "../statistics/stratified-test.ts";
import { sum } from "../statistics/sums.ts";
import { type Cause, isSameCause } from "./cause.ts";
import { causeOf, countBySlice, type Run, type Slice } from "./slices.ts";

/** The share of the group's runs that have a value, and the share of the others. */
interface Shares {
  share: number;
  otherShare: number;
}

export type Difference = Cause & Shares;

const SIGNIFICANCE = 0.01;
/** With many runs a small difference is significant too, and explains nothing. */
const MIN_GAP = 0.2;
export const MAX_DIFFERENCES = 8;

/**
 * Keeps the values that stand out, with the largest gap first. `counts` has one stratum for each agent, because all that
 * is specific to an agent would stand out otherwise. `tests` is the number of values that these were picked from.
 */
export function standingOut<Value extends Shares & { counts: Stratum[] }>(
  values: Value[],
  tests: number,
): (Value & { pValue: number })[] {
  const gap = ({ share, otherShare }: Shares) => share - otherShare;
  return values
    .filter((value) => gap(value) >= MIN_GAP)
    .map((value) => ({ ...value, pValue: tests * stratifiedPValue(value.counts) }))
    .filter(({ pValue }) => pValue <= SIGNIFICANCE)
    .sort((a, b) => gap(b) - gap(a))
    .slice(0, MAX_DIFFERENCES);
}

export function differencesOf(group: Run[], others: Run[]): Difference[] {
  const [own, rest] = [group, others].map((runs) => groupBy(runs, ({ agent }) => agent)) as [
    Map<string, Run[]>,
    Map<string, Run[]>,
  ];
  const sharesOf = (runs: Run[]) => {
    const [weights, total] = [countBySlice(runs, ({ weight }) => weight), sum(runs, ({ weight }) => weight)];
    return (slice: Slice) => (weights.get(slice) ?? 0) / total;
  };
  const counter = (runs: Run[] = []) => {
    const firstTries = runs.filter(({ isRetry }) => !isRetry);
    const [all, counts] = [countBySlice(runs), countBySlice(firstTries)];
    // Retries are no evidence about a region or a release, but they are what sets one user apart.
    return (slice: Slice) =>
      slice.role === "user"
        ? { hits: all.get(slice) ?? 0, runs: runs.length }
        : { hits: counts.get(slice) ?? 0, runs: firstTries.length };
  };
  const strata = [...own].map(([agent, runs]) => ({ sample: counter(runs), control: counter(rest.get(agent)) }));
  const [shareOf, otherShareOf] = [sharesOf(group), sharesOf(others.filter(({ agent }) => own.has(agent)))];
  const slices = [...countBySlice(group).keys()];
  const values = slices
    .filter(
      (slice, _, all) =>
        shareOf(slice) >= MIN_GAP &&
        !(slice.role === "component" && all.some((other) => other.role === "version" && isSameCause(other, slice))),
    )
    .map((slice) => ({
      ...{ slice, share: shareOf(slice), otherShare: otherShareOf(slice) },
      counts: strata.map(({ sample, control }) => ({ sample: sample(slice), control: control(slice) })),
    }));
  return standingOut(values, slices.length).map(({ slice, share, otherShare }) => ({
    ...causeOf(slice),
    share,
    otherShare,
  }));
}
