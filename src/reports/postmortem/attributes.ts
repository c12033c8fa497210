import { FROM } from "../statement.ts";
import { compareProportions } from "../statistics/proportions.ts";
import type { Focus, Inquiry } from "./query-context.ts";

/** Something that affected runs have far more often than healthy ones. */
export interface Separator {
  attribute: string;
  value: string;
  affected_share: number;
  healthy_share: number;
}

interface Row {
  attribute: string;
  value: string;
  affected: number;
  healthy: number;
  stored_affected: number;
  stored_healthy: number;
}

/** Steps and spans cost far more to read than runs, and a share needs no more than a sample. */
const SAMPLE = 1000;
const LEAST_GAP = 0.2;
const MOST = 8;
/** These repeat a column of `runs`, or differ for each process. */
const DULL_KEYS = "^(service\\\\.(name|version)|deployment\\\\.environment|runlight\\\\.|process\\\\.(pid|command))";

/** Healthy runs of the same agents are the comparison, or all that an agent always does would seem to stand out. */
export async function separators(inquiry: Inquiry, focus: Focus): Promise<Separator[]> {
  const { affected, ours, hit } = inquiry.conditions(focus);
  const rows = await inquiry.ask<Row>(
    "attributes",
    `
    WITH chosen AS (
      SELECT *, ${affected} AS is_affected
      FROM runs
      WHERE ${inquiry.runs}
        AND ${ours}
        AND (is_affected OR NOT (failed OR suspect OR ${hit}))
      ORDER BY cityHash64(run_id)
      LIMIT ${SAMPLE} BY is_affected)
    SELECT
      pair.1 AS attribute,
      pair.2 AS value,
      sumIf(sample_weight, is_affected) AS affected,
      sumIf(sample_weight, NOT is_affected) AS healthy,
      countIf(is_affected) AS stored_affected,
      countIf(NOT is_affected) AS stored_healthy
    FROM chosen
    LEFT JOIN (
      SELECT run_id, groupUniqArray(if(kind = 'tool', ('tool', name), ('provider', provider))) AS used
      FROM steps
      WHERE run_ended_at >= ${FROM} AND kind IN ('tool', 'model') AND run_id IN (SELECT run_id FROM chosen)
      GROUP BY run_id) AS calls ON calls.run_id = chosen.run_id
    LEFT JOIN (
      SELECT trace_id, groupUniqArrayArray(arrayZip(mapKeys(resource), mapValues(resource))) AS resources
      FROM spans
      WHERE trace_id IN (SELECT trace_id FROM chosen)
      GROUP BY trace_id) AS senders ON senders.trace_id = chosen.trace_id
    ARRAY JOIN arrayConcat(
      [('any', 'any'), ('agent', agent), ('release', release), ('environment', environment), ('user', user_id)],
      [('prompt', prompt_hash), ('tool definitions', tools_hash)],
      arrayMap(model -> ('model', model), models),
      used,
      arrayFilter(entry -> NOT match(entry.1, '${DULL_KEYS}'), resources)) AS pair
    WHERE value != ''
    GROUP BY attribute, value
    HAVING stored_affected > 0`,
  );
  const all = rows.find(({ attribute }) => attribute === "any");
  if (!all?.stored_healthy) return [];
  const needed = Math.log(rows.length) + 5;
  const evidence = (row: Row) =>
    compareProportions(
      { hits: row.stored_affected, runs: all.stored_affected },
      { hits: row.stored_healthy, runs: all.stored_healthy },
    );
  const gap = (separator: Separator) => separator.affected_share - separator.healthy_share;
  return rows
    .filter((row) => evidence(row) >= needed)
    .map(({ attribute, value, affected, healthy }) => ({
      attribute,
      value,
      affected_share: affected / all.affected,
      healthy_share: healthy / all.healthy,
    }))
    .filter((separator) => gap(separator) >= LEAST_GAP)
    .sort((a, b) => gap(b) - gap(a) || a.attribute.localeCompare(b.attribute))
    .slice(0, MOST);
}
