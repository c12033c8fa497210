/** Aggregates that mean the same on every dashboard and in every alert. All are weighted for sampling. */
import { DECIDED, INTEGER_WEIGHT } from "../../src/sql/expressions.ts";
import type { StepColumn } from "../../src/store/views.ts";

/** Only a check can show that such a run did its job, so no panel calls it a success. */
export const DID_NOT_FAIL = "(NOT failed AND ending = 'normal')";

/** Runs that were not cancelled, abandoned or left open, so that their durations can be compared. */
export const COMPLETE = "ending IN ('normal', 'error', 'limit')";

export const CAPACITY_ERROR = "error_class IN ('rate_limit', 'quota_exhausted', 'overloaded')";

/** A failure or a cancellation ends a call early, so only the others say how fast a model is. */
export const ANSWERED = "outcome NOT IN ('error', 'cancelled')";

/** The step columns that `HEADROOM` reads. */
export const HEADROOM_COLUMNS: StepColumn[] = ["requests_headroom", "tokens_headroom"];

export const FALSE_SUCCESS = "ending = 'normal' AND verdict = 'fail'";
export const CHECKED = "verdict != 'unchecked'";

export const count = (condition?: string): string =>
  condition ? `sumIf(sample_weight, ${condition})` : "sum(sample_weight)";

export const ratio = (part: string, whole: string): string => `${part} / nullIf(${whole}, 0)`;

/**
 * The share of rows that meet `condition`, among those that meet `among` or among all. It is NULL if there are none.
 */
export const share = (condition: string, among?: string): string =>
  ratio(count(among ? `(${condition}) AND ${among}` : condition), count(among));

/** The weighted sum, or NULL if no value is known. `sumOrNull` gives the same result but is slower. */
export const total = (value: string, condition?: string): string =>
  condition ? `sumIf(toNullable(${value} * sample_weight), ${condition})` : `sum(toNullable(${value} * sample_weight))`;

/** The weighted mean of the known values. */
export const mean = (value: string, condition?: string): string =>
  ratio(total(value, condition), count(`${value} IS NOT NULL${condition ? ` AND ${condition}` : ""}`));

/** For raw rows. The result can be up to 0.8% too low, and takes constant memory. */
export function percentile(level: number, value: string, condition?: string): string {
  const known = condition ? `if(${condition}, ${value}, NULL)` : value;
  return `quantileBFloat16Weighted(${level / 100})(${known}, ${INTEGER_WEIGHT})`;
}

/** Several percentiles of one value, from one histogram. */
export function percentiles<Level extends number>(levels: Level[], value: string): Record<Level, string> {
  const all = `quantilesBFloat16Weighted(${levels.map((level) => level / 100).join(", ")})(${value}, ${INTEGER_WEIGHT})`;
  // An array cannot be NULL, so with no known value its elements are NaN.
  const entries = levels.map((level, i) => [level, `ifNotFinite(${all}[${i + 1}], NULL)`]);
  return Object.fromEntries(entries);
}

/** As `percentile`, for rolled-up rows. `histogram` names one of those in `src/sql/rollups.ts`. */
export function percentileOf(level: number, histogram: string, condition = "true"): string {
  const value = `quantileBFloat16WeightedArrayIf(${level / 100})(${histogram}_values, ${histogram}_weights, ${condition})`;
  return `ifNotFinite(toFloat64(${value}), NULL)`;
}

/** Several percentiles of one histogram, which is then merged only once. */
export function percentilesOf<Level extends number>(levels: Level[], histogram: string): Record<Level, string> {
  const shares = levels.map((level) => level / 100).join(", ");
  const all = `quantilesBFloat16WeightedArray(${shares})(${histogram}_values, ${histogram}_weights)`;
  const entries = levels.map((level, i) => [level, `ifNotFinite(toFloat64(${all}[${i + 1}]), NULL)`]);
  return Object.fromEntries(entries);
}

/** For rolled-up rows: how many stored rows they stand for, without weights. */
export const storedCount = (condition?: string): string =>
  condition ? `sumIf(row_count, ${condition})` : "sum(row_count)";

/** The share of input tokens that were read from the cache, among the rows that report both. */
export const CACHE_HITS = ratio(
  total("cached_input_tokens", "input_tokens IS NOT NULL"),
  total("input_tokens", "cached_input_tokens IS NOT NULL"),
);

export const FAILURE_RATE = share("failed", DECIDED);

/** The cost of the decided runs, divided by the number that did not fail. Runs of unknown cost are left out of both. */
export const COST_PER_UNFAILED_RUN = ratio(
  total("cost_usd", DECIDED),
  count(`${DID_NOT_FAIL} AND cost_usd IS NOT NULL`),
);

const integerText = (value: string): string => `toString(toInt64(round(${value})))`;

/** These two build the note under a stat panel's value. */
export const outOf = (part: string, all: string, what: string): string =>
  `${integerText(part)} || ' of ' || ${integerText(all)} || ' ${what}'`;
export const ifAny = (amount: string, what: string): string =>
  `if(${amount} > 0, '${what}: ' || ${integerText(amount)}, '')`;

/** A rolled-up mean times its weight can fall just short of a whole number, and so of a threshold. */
export const UNPRICED_CALLS = "round(sum(unpriced_calls * sample_weight), 6)";

export const unpricedAmong = (condition: string): string => `sumIf(unpriced_calls * sample_weight, ${condition})`;

/** The calls that a mean cost of decided runs leaves out. A run of unknown cost is in neither half of that mean. */
export const UNPRICED_PER_RUN = unpricedAmong(`${DECIDED} AND cost_usd IS NOT NULL`);
/** The same for `COST_PER_UNFAILED_RUN`, to which a failed run of unknown cost could only add. */
export const UNPRICED_PER_UNFAILED_RUN = unpricedAmong(`${DECIDED} AND (failed OR cost_usd IS NOT NULL)`);

/** The value of a row's `at_least`. */
export const atLeast = (unpriced = UNPRICED_CALLS): string => `toBool(${unpriced} > 0)`;
