/**
 * Says which rows of `rollups` a query may use. The rows of the runs that started in one hour are computed together,
 * under a new version, and a mark is stored when all of them are. Another mark says that the hour must be computed
 * again. The mark with the highest version holds, so a computation that fails halfway is never read.
 */
import { changesAheadOf } from "./changed-runs.ts";
import { DEFAULT_RETENTION } from "./retention.ts";

export const ROLLUPS_CONSUMER = "rollups";

/** In this mark, `at` is when the hour's first run was received, and `checksum` is that of `hourChecksums`. */
export const COMPUTED = "computed";
/** In this mark, `at` is the earliest time for the next computation. */
export const OUTDATED = "outdated";

export const MARKS = `rollups WHERE subject IN ('${COMPUTED}', '${OUTDATED}')`;

/** A node of a cluster may have no history. */
const RUNS_DAYS = `ifNull((
  SELECT nullIf(JSONExtractUInt(argMax(retention, applied_at), 'runs_days'), 0) FROM schema_history),
  ${DEFAULT_RETENTION.runs_days})`;

/**
 * A row for each hour in which runs started. `version` is that of its rows in `rollups`, or 0 if its runs must be read
 * instead. Retention deletes runs without notice, so that includes an hour with a run that is old enough.
 */
export const ROLLUP_HOURS_VIEW = `
  SELECT run_hour, min(usable_version) AS version
  FROM (
    SELECT changed_hour AS run_hour, toUInt64(0) AS usable_version FROM (${changesAheadOf(ROLLUPS_CONSUMER)})
    UNION ALL
    SELECT run_hour, argMax(if(subject = '${COMPUTED}' AND at > subtractDays(now64(), ${RUNS_DAYS}), version, 0), version)
    FROM ${MARKS}
    GROUP BY run_hour)
  GROUP BY run_hour`;
