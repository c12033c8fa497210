/** Finds the tools, models and labels that appear in production but in no test. */
import type { Policy } from "../../detectors/policy.ts";
import type { Range } from "../../input/time.ts";
import type { Where } from "../../runs/attribute-filter.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { allRows, equalities, FROM, IS_PRODUCTION, IS_TEST, TO } from "../statement.ts";
import { whereCondition } from "../where-condition.ts";
import { type ToolUse, writeBasis } from "../writes.ts";

/** The time range and `where` select the production runs, and `release` selects the test runs. */
export type CoverageScope = Range & { agent?: string; release?: string; where?: Where };

export interface Usage {
  agent: string;
  name: string;
  /** Counted by sampling weight. */
  production_runs: number;
  test_runs: number;
  example_run: string;
}

export interface UncheckedWrite {
  agent: string;
  tool: string;
  basis: "declared" | "name";
  production_calls: number;
  test_calls: number;
}

export interface Coverage {
  from: string;
  to: string;
  production_runs: number;
  test_runs: number;
  /** How many tools, models and labels appeared in production. */
  seen: Record<Kind, number>;
  untested_tools: Usage[];
  untested_models: Usage[];
  untested_labels: Usage[];
  /** Write tools that no check follows in any run, test or production. */
  unchecked_writes: UncheckedWrite[];
}

type Kind = "tools" | "models" | "labels";

/** Leaves out tools that the model invented, which cannot be tested. Their label `unknown_tool` is still reported. */
const REAL_TOOL = `kind = 'tool' AND (run_id, step_id) NOT IN (
      SELECT run_id, step_id FROM findings
      WHERE label = 'unknown_tool' AND blame = 'agent'
        AND run_started_at <= ${TO} AND run_ended_at >= ${FROM})`;

const NAMES: Record<Kind, { view: string; name: string; condition: string }> = {
  tools: { view: "steps", name: "name", condition: REAL_TOOL },
  models: { view: "steps", name: "if(request_model = '', model, request_model)", condition: "kind = 'model'" },
  labels: { view: "findings", name: "label", condition: "severity != 'info'" },
};

function inScope(scope: CoverageScope, prefix: "run_" | ""): string {
  const production = `${IS_PRODUCTION_RUN[prefix]} AND ${prefix}started_at <= ${TO} AND ${prefix}ended_at >= ${FROM}
    AND ${whereCondition(scope.where, `${prefix}attributes`).text}`;
  const test = [IS_TEST_RUN[prefix], ...equalities({ ...scope }, ["release"])].join(" AND ");
  return [`(${production} OR ${test})`, ...equalities({ ...scope }, ["agent"])].join(" AND ");
}

/** The views `steps` and `findings` have no `task_id`, so it is looked up in `runs`. */
const IMPORTED_TEST =
  "source = 'import' AND run_id IN (SELECT run_id FROM runs WHERE source = 'import' AND task_id != '')";
const IS_TEST_RUN = { "": IS_TEST, run_: `(source = 'trial' OR ${IMPORTED_TEST})` };
const IS_PRODUCTION_RUN = { "": IS_PRODUCTION, run_: `source IN ('live', 'import') AND NOT (${IMPORTED_TEST})` };

const RUN_COUNTS_SQL = (scope: CoverageScope): string => `
  SELECT round(sumIf(sample_weight, NOT ${IS_TEST})) AS production_runs, countIf(${IS_TEST}) AS test_runs
  FROM runs
  WHERE ${inScope(scope, "")}`;

const USAGE_SQL = (scope: CoverageScope, kind: Kind): string => `
  SELECT
    agent,
    seen AS name,
    round(sumIf(sample_weight, NOT is_test)) AS production_runs,
    countIf(is_test) AS test_runs,
    maxIf(run_id, NOT is_test) AS example_run
  FROM (
    SELECT DISTINCT run_id, agent, sample_weight, ${NAMES[kind].name} AS seen, ${IS_TEST_RUN.run_} AS is_test
    FROM ${NAMES[kind].view}
    WHERE ${inScope(scope, "run_")} AND ${NAMES[kind].condition} AND seen != '')
  GROUP BY agent, seen
  HAVING production_runs > 0
  ORDER BY production_runs DESC, agent, seen`;

/**
 * A check with only a score does not count. A check at the same instant as the call, as in a transcript, counts as
 * later.
 */
const UNCHECKED_TOOLS_SQL = (scope: CoverageScope): string => `
  SELECT
    agent,
    call.1 AS tool,
    max(call.2) AS effect,
    round(sumIf(sample_weight, NOT is_test)) AS production_calls,
    countIf(is_test) AS test_calls
  FROM (
    SELECT
      agent,
      sample_weight,
      ${IS_TEST_RUN.run_} AS is_test,
      groupArrayIf((name, steps.effect, started_at), ${REAL_TOOL}) AS calls,
      maxIf(started_at, kind = 'check' AND outcome != 'scored') AS last_check
    FROM steps
    WHERE ${inScope(scope, "run_")} AND kind IN ('tool', 'check')
    GROUP BY trace_id, run_id, agent, sample_weight, is_test)
  ARRAY JOIN calls AS call
  GROUP BY agent, tool
  HAVING countIf(call.3 <= last_check) = 0
  ORDER BY production_calls DESC, test_calls DESC, agent, tool`;

export async function coverageOf(sql: Sql, scope: CoverageScope, policy: Policy): Promise<Coverage> {
  const rows = <Row>(text: string) =>
    allRows<Row>(sql, { text, values: { ...scope, ...whereCondition(scope.where).values } });
  const [[counts], tools, models, labels, unchecked] = await Promise.all([
    rows<Pick<Coverage, "production_runs" | "test_runs">>(RUN_COUNTS_SQL(scope)),
    rows<Usage>(USAGE_SQL(scope, "tools")),
    rows<Usage>(USAGE_SQL(scope, "models")),
    rows<Usage>(USAGE_SQL(scope, "labels")),
    rows<ToolUse & Omit<UncheckedWrite, "basis">>(UNCHECKED_TOOLS_SQL(scope)),
  ]);
  const untested = (seen: Usage[]) => seen.filter(({ test_runs }) => test_runs === 0);
  return {
    from: new Date(scope.from).toISOString(),
    to: new Date(scope.to).toISOString(),
    production_runs: counts?.production_runs ?? 0,
    test_runs: counts?.test_runs ?? 0,
    seen: { tools: tools.length, models: models.length, labels: labels.length },
    untested_tools: untested(tools),
    untested_models: untested(models),
    untested_labels: untested(labels),
    unchecked_writes: unchecked.flatMap(({ effect, ...use }) => {
      const basis = writeBasis({ ...use, effect }, policy);
      return basis ? { ...use, basis } : [];
    }),
  };
}
