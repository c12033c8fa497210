/** Aggregates that mean the same on every dashboard and in every alert. All are weighted for sampling. */
import type { StepColumn } from "../../src/store/views.ts";

/** Open, waiting, cancelled and abandoned runs are neither successes nor failures, unless they are known to have failed. */
export const DECIDED = "(failed OR ending = 'normal')";
export const SUCCEEDED = "(NOT failed AND ending = 'normal')";

/** Runs that went on to their own end, and so have a duration worth comparing. */
export const COMPLETE = "ending IN ('normal', 'error', 'limit')";

/** A run's time without its waits for a person. `greatest` would turn an unknown duration into 0. */
export const WORKING_MS = "if(duration_ms < waiting_ms, 0, duration_ms - waiting_ms)";

export const CAPACITY_ERROR = "error_class IN ('rate_limit', 'quota_exhausted', 'overloaded')";

/** A failure or a cancellation ends a call early, so only the others say how fast a model is. */
export const ANSWERED = "outcome NOT IN ('error', 'cancelled')";

/** Of those that are known. Older servers' `least` is NULL if either is. */
export const lesser = (one: string, other: string): string =>
  `least(ifNull(${one}, ${other}), ifNull(${other}, ${one}))`;

/** The smaller share left of the two rate limits. */
export const HEADROOM = lesser("requests_headroom", "tokens_headroom");
export const HEADROOM_COLUMNS: StepColumn[] = ["requests_headroom", "tokens_headroom"];

export const FALSE_SUCCESS = "ending = 'normal' AND verdict = 'fail'";
export const CHECKED = "verdict != 'unchecked'";

export const count = (condition?: string): string =>
  condition ? `sumIf(sample_weight, ${condition})` : "sum(sample_weight)";

export const ratio = (part: string, whole: string): string => `${part} / nullIf(${whole}, 0)`;

/** Of the rows that meet `among`, or of all. NULL where there is none. */
export const share = (condition: string, among?: string): string =>
  ratio(count(among ? `(${condition}) AND ${among}` : condition), count(among));

/** NULL where no value is known. `sumOrNull` says the same, and is slower. */
export const total = (value: string, condition?: string): string =>
  condition ? `sumIf(toNullable(${value} * sample_weight), ${condition})` : `sum(toNullable(${value} * sample_weight))`;

/** Over the rows whose value is known. */
export const mean = (value: string, condition?: string): string =>
  ratio(total(value, condition), count(`${value} IS NOT NULL${condition ? ` AND ${condition}` : ""}`));

/** A percentile's weights must be whole, so they are scaled to keep their fractions. */
const WHOLE_WEIGHT = "toUInt64(sample_weight * 100)";

/** Up to 0.8% low, in constant memory. */
export function percentile(level: number, value: string, condition?: string): string {
  const known = condition ? `if(${condition}, ${value}, NULL)` : value;
  return `quantileBFloat16Weighted(${level / 100})(${known}, ${WHOLE_WEIGHT})`;
}

/** Several percentiles of one value, from one histogram. */
export function percentiles<Level extends number>(levels: Level[], value: string): Record<Level, string> {
  const all = `quantilesBFloat16Weighted(${levels.map((level) => level / 100).join(", ")})(${value}, ${WHOLE_WEIGHT})`;
  // An array cannot be NULL, so with no known value its elements are NaN.
  const entries = levels.map((level, i) => [level, `ifNotFinite(${all}[${i + 1}], NULL)`]);
  return Object.fromEntries(entries);
}

export const FAILURE_RATE = share("failed", DECIDED);

/** What all decided runs cost, failures too, for each success. Runs of unknown cost are left out of both. */
export const COST_PER_SUCCESS = ratio(total("cost_usd", DECIDED), count(`${SUCCEEDED} AND cost_usd IS NOT NULL`));

const whole = (value: string): string => `toString(toInt64(round(${value})))`;

/** Notes under a figure. */
export const outOf = (part: string, all: string, what: string): string =>
  `${whole(part)} || ' of ' || ${whole(all)} || ' ${what}'`;
export const ifAny = (amount: string, what: string): string => `if(${amount} > 0, '${what}: ' || ${whole(amount)}, '')`;

export const UNPRICED_NOTE = ifAny("sum(unpriced_calls * sample_weight)", "unpriced calls left out");
