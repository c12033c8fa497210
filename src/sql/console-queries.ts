/** The SQL that the console's list of runs sends by itself. Nobody chose to run it, so the audit log leaves it out. */

export const FIRST_CAUSES = `SELECT run_id, message
FROM findings
WHERE run_started_at BETWEEN fromUnixTimestamp64Milli({from:Int64}) AND fromUnixTimestamp64Milli({to:Int64})
  AND run_id IN {ids:Array(String)} AND is_first_cause`;

export const TERM_KINDS = `WITH {term:String} AS term, positionCaseInsensitiveUTF8(run_id, term) = 1 AS startsRunId
SELECT
  toBool(max(user_id = term)) AS user,
  toBool(max(conversation_id = term)) AS conversation,
  toBool(max(has([run_id, agent, release, external_id, task_id], term) OR has(models, term)
    OR (length(term) >= 8 AND (startsRunId OR startsWith(trace_id, lower(term)))))) AS name,
  toBool(max(positionCaseInsensitiveUTF8(concat(user_id, ' ', conversation_id), term) > 0)) AS partOfId,
  groupUniqArrayArray(labels) AS storedLabels,
  argMaxIf(leftUTF8(run_id, lengthUTF8(term)), startsWith(run_id, term), startsRunId) AS storedPrefix
FROM runs
WHERE ended_at >= fromUnixTimestamp64Milli({from:Int64})
  AND started_at <= fromUnixTimestamp64Milli({to:Int64})
  AND started_at >= (
    SELECT toStartOfHour(min(times.started_at)) FROM run_times AS times
    WHERE times.ended_at >= fromUnixTimestamp64Milli({from:Int64}))`;

export const CONSOLE_QUERIES: readonly string[] = [FIRST_CAUSES, TERM_KINDS];
