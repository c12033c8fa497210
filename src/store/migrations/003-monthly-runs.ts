import { createTable, type Layout } from "../layout.ts";
import { RUNS } from "./001-records-and-runs.ts";

export const RUN_PARTITION_KEY = "started_month";

/**
 * Rows that replace each other start in the same hour, so they share a month. The months repeat every eight years
 * (December 2026 is 212), because ClickHouse refuses an insert into more than 100 partitions, and a wrong clock can
 * spread one insert over hundreds of months.
 *
 * The key is a column of its own. With an expression of `started_at` as the key, a filter on that time skips parts
 * before FINAL applies, and so returns a replaced row whose replacement starts earlier in the hour.
 */
export const MONTH_COLUMN = `${RUN_PARTITION_KEY} UInt16 MATERIALIZED toYYYYMM(toStartOfHour(started_at)) % 800`;

/** A lookup by id visits every part, so a month that has had no insert for a day is merged into one part. */
export const MERGE_PAST_MONTHS = `
  min_age_to_force_merge_seconds = 86400,
  min_age_to_force_merge_on_partition_only = 1,
  enable_max_bytes_limit_for_min_age_to_force_merge = 1`;

/**
 * A new database runs this before the first migration, which then keeps the table, so that nothing needs a copy. An
 * existing table only gains the month's column, and `partitioning/` then copies it in the background. The copy takes the
 * columns and indexes from the table itself, so a migration that adds one needs no change there.
 */
export const createPartitionedRuns = (layout: Layout): string[] =>
  createTable(
    {
      ...RUNS,
      columns: `${RUNS.columns}, ${MONTH_COLUMN}`,
      keys: `PARTITION BY ${RUN_PARTITION_KEY} ${RUNS.keys}, ${MERGE_PAST_MONTHS}`,
    },
    layout,
  );
