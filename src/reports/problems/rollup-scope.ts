/** Decides whether a selection of runs can be read from the hourly rollup of problems. */
import type { Range } from "../../input/time.ts";
import type { RunFilterName, RunSelection } from "../../runs/run-filter.ts";
import { DETAIL_FILTERS, type RollupFilter, type RollupScope } from "../../sql/problem-rows.ts";
import { nameCondition } from "../run-list.ts";

/** The filters that the rollup holds, with the columns that each one reads. */
const HELD_FILTERS = new Map<RunFilterName, RollupFilter[]>([
  ["environment", ["environment"]],
  ["service", ["service"]],
  ["agent", ["agent"]],
  ["release", ["release"]],
  ["source", ["source"]],
  ["model", ["models", "request_models"]],
]);
/** Naming what is allowed sends a filter that is added later to the runs, where it cannot be overlooked. */
const ALLOWED = new Set<string>(["from", "to", "zone", ...HELD_FILTERS.keys()]);

const HOUR_MS = 3_600_000;

/**
 * Returns null if the runs must be read: for another filter, or for buckets so short that they divide every hour. The
 * scope takes the parameters of `runCondition`, and `bucket_ms`.
 */
export function rollupScope(selection: RunSelection, { from, to }: Range, buckets: number): RollupScope | null {
  const isHeld = Object.entries(selection).every(([name, value]) => value === undefined || ALLOWED.has(name));
  if (!isHeld || to - from <= buckets * HOUR_MS) return null;
  const given = [...HELD_FILTERS].filter(([name]) => selection[name] !== undefined);
  const filtered = given.flatMap(([, columns]) => columns);
  return {
    from: "fromUnixTimestamp64Milli({from:Int64})",
    to: "fromUnixTimestamp64Milli({to:Int64})",
    edges: `arrayMap(bucket -> {from:Int64} + toInt64(bucket * {bucket_ms:UInt64}), range(${buckets}))`,
    conditions: given.map(([name]) => nameCondition(name)),
    filtered,
    isDetailed: String(DETAIL_FILTERS.some((name) => filtered.includes(name))),
  };
}
