import { compareProportions } from "../../statistics/proportions.ts";
import { FROM } from "../statement.ts";
import type { QueryContext, RunSelection } from "./query-context.ts";

/** An attribute value that is much more common in affected runs than in healthy runs. */
export interface CorrelatedAttribute {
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

/** Steps and spans are much more expensive to read than runs, and a sample is enough to estimate a share. */
const SAMPLE_SIZE = 1000;
const MIN_GAP = 0.2;
const MAX_ATTRIBUTES = 8;
/** These resource attributes duplicate a column of `runs`, or differ for each process. */
const IGNORED_KEYS = "^(service\\\\.(name|version)|deployment\\\\.environment|runlight\\\\.|process\\\\.(pid|command))";

/** Compares with healthy runs of the same agents. Otherwise everything that is specific to an agent would stand out. */
export async function correlatedAttributes(
  context: QueryContext,
  selection: RunSelection,
): Promise<CorrelatedAttribute[]> {
  const { affected, ofAgents, hit } = context.conditions(selection);
  const rows = await context.query<Row>(
    "attributes",
    `
    WITH chosen AS (
      SELECT *, ${affected} AS is_affected
      FROM runs
      WHERE ${context.runs}
        AND ${ofAgents}
        AND (is_affected OR NOT (failed OR suspect OR ${hit}))
      ORDER BY cityHash64(run_id)
      LIMIT ${SAMPLE_SIZE} BY is_affected)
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
      arrayFilter(entry -> NOT match(entry.1, '${IGNORED_KEYS}'), resources)) AS pair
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
  const gap = (correlated: CorrelatedAttribute) => correlated.affected_share - correlated.healthy_share;
  return rows
    .filter((row) => evidence(row) >= needed)
    .map(({ attribute, value, affected, healthy }) => ({
      attribute,
      value,
      affected_share: affected / all.affected,
      healthy_share: healthy / all.healthy,
    }))
    .filter((correlated) => gap(correlated) >= MIN_GAP)
    .sort((a, b) => gap(b) - gap(a) || a.attribute.localeCompare(b.attribute))
    .slice(0, MAX_ATTRIBUTES);
}
