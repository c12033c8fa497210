/** A problem's runs over a time range, and whether it is new or rising there. */
import type { Range } from "../../input/time.ts";
import type { RunSelection } from "../../runs/run-filter.ts";
import { trafficRows, trafficRowsOfRuns } from "../../sql/problem-rows.ts";
import { compareProportions, rateOf, subtract } from "../../statistics/proportions.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { runCondition } from "../run-list.ts";
import { rollupScope } from "./rollup-scope.ts";

export const TREND_BUCKETS = 24;
/** A problem is new for this long after its first run. */
export const NEW_FOR_MS = 24 * 3_600_000;
/** The last buckets that are compared with those before them. A sharp rise shows in few, and a slow one in many. */
const RECENT_BUCKETS = [1, 2, 3, 6, 12];
const MIN_RISING_RUNS = 5;
const MIN_RISE = 2;
/** The chance that a steady problem shows as rising. Of lists with a hundred problems, one in a hundred then has one. */
const FALSE_ALARM_RATE = 0.0001;

/** A run that started before the range, and was still in progress in it, counts in the first bucket. */
const BUCKET = `toUInt8(least(${TREND_BUCKETS - 1},
  intDiv(greatest(toUnixTimestamp64Milli(started_at) - {from:Int64}, 0), {bucket_ms:UInt64})))`;
export const TREND = `sumResample(0, ${TREND_BUCKETS}, 1)(row_runs, ${BUCKET})`;

export const bucketMs = ({ from, to }: Range): number => Math.max(1, Math.ceil((to - from) / TREND_BUCKETS));

/** These filters select runs by what went wrong in them, so the runs that they select cannot serve as a comparison. */
const OUTCOME_FILTERS = [
  "problem",
  "label",
  "cause",
  "blame",
  "cluster",
  "ending",
  "exception",
  "injection_source",
  "verdict",
  "error_class",
  "failed",
  "suspect",
  "q",
  "text",
];

export const trafficSelection = (selection: RunSelection): RunSelection => ({
  ...selection,
  ...Object.fromEntries(OUTCOME_FILTERS.map((name) => [name, undefined])),
});

export interface Traffic {
  /** All runs in each bucket, with or without a problem. */
  trend: number[];
  /** The runs with findings that an earlier release stored. They have no problems until they are relabelled. */
  ungrouped: number;
}

export async function trafficOf(sql: Sql, selection: RunSelection, now: number): Promise<Traffic> {
  const traffic = trafficSelection(selection);
  const { condition, parameters } = runCondition(traffic, now);
  const scope = rollupScope(traffic, parameters, TREND_BUCKETS);
  const { rows } = await sql<Traffic>(
    `SELECT ${TREND} AS trend, sum(row_ungrouped_runs) AS ungrouped
     FROM (${scope ? trafficRows(scope) : trafficRowsOfRuns(condition)})`,
    { ...parameters, bucket_ms: bucketMs(parameters) },
  );
  return rows[0] ?? { trend: Array(TREND_BUCKETS).fill(0), ungrouped: 0 };
}

const total = (counts: number[]): number => counts.reduce((sum, count) => sum + count, 0);

/**
 * Whether the share of runs that have the problem has lately at least doubled, by more than chance explains. More
 * traffic alone is not a rise.
 */
export function isRising(trend: number[], traffic: number[]): boolean {
  const needed = Math.log(RECENT_BUCKETS.length / FALSE_ALARM_RATE);
  // The two counts come from two queries, so a run that has just arrived can be in only one.
  const runs = traffic.map((count, bucket) => Math.max(count, trend[bucket] ?? 0));
  const whole = { hits: total(trend), runs: total(runs) };
  const last = (buckets: number) => ({ hits: total(trend.slice(-buckets)), runs: total(runs.slice(-buckets)) });
  return RECENT_BUCKETS.some((buckets) => {
    const recent = last(buckets);
    const earlier = subtract(whole, recent);
    const hasRisen = recent.hits >= MIN_RISING_RUNS && rateOf(recent) >= MIN_RISE * rateOf(earlier);
    // A burst that is over is not rising, so the latest buckets must be high too.
    const latest = last(Math.ceil(buckets / 6));
    const lasts = latest.hits > 0 && rateOf(latest) >= Math.max(MIN_RISE * rateOf(earlier), rateOf(recent) / 2);
    return hasRisen && lasts && compareProportions(recent, earlier) >= needed;
  });
}
