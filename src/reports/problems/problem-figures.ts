/** Sums up problems over the selected runs, from the hourly rollup where it can stand for them. */
import type { Blame } from "../../runs/finding.ts";
import type { RunSelection } from "../../runs/run-filter.ts";
import {
  LATEST_RUN,
  type ProblemColumn,
  problemRows,
  problemRowsOfRuns,
  type RollupScope,
  titleRows,
} from "../../sql/problem-rows.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { type RunCondition, runCondition } from "../run-list.ts";
import { rollupScope } from "./rollup-scope.ts";
import { bucketMs, TREND, TREND_BUCKETS } from "./trend.ts";

/** Aggregates of one problem's rows, with the columns that they read. */
export interface Aggregates {
  sql: string;
  columns: ProblemColumn[];
}

export const COUNTS: Aggregates = {
  sql: `sum(row_runs) AS runs,
    sum(row_failed_runs) AS failed_runs,
    sum(row_cost_usd) AS cost_usd,
    sum(row_unpriced_runs) AS unpriced_runs,
    toBool(max(row_sampled)) AS sampled,
    ${TREND} AS trend`,
  columns: ["runs", "failed_runs", "cost_usd", "unpriced_runs", "sampled"],
};
export const FIRST_CAUSES: Aggregates = {
  sql: "sum(row_first_cause_runs) AS first_cause_runs",
  columns: ["first_cause_runs"],
};
export const USERS: Aggregates = {
  sql: "nullIf(uniqExactArray(row_user_hashes), 0) AS users",
  columns: ["user_hashes"],
};
export const NAMES: Aggregates = {
  sql: `argMax(row_title, row_received_at) AS title,
    argMax(row_label, row_received_at) AS label,
    argMax(row_blame, row_received_at) AS blame,
    arraySort(arrayFilter(name -> name != '', groupUniqArrayArray(row_agents))) AS agents`,
  columns: ["title", "label", "blame", "agents", "received_at"],
};
const LATEST: Aggregates = {
  sql: `argMax(is_rolled_up, row_received_at) AS is_in_rollup, ${LATEST_RUN}`,
  columns: ["received_at", "trace_id"],
};

/** These filters of runs also name a property of a problem. The run's other problems are then left out. */
const OWN_FILTERS = [
  ["problem", "id"],
  ["label", "label"],
  ["cause", "label"],
  ["blame", "blame"],
] as const;

/** The rows of the problems of some runs. */
export class ProblemRows {
  readonly parameters: RunCondition["parameters"];
  /** Null if only runs are read. */
  readonly scope: RollupScope | null;
  readonly #condition: string;
  readonly #filtered: ProblemColumn[];

  constructor(selection: RunSelection, now: number) {
    const { condition, parameters } = runCondition(selection, now);
    const given = OWN_FILTERS.filter(([name]) => name in parameters);
    const own = given.map(([name, column]) => `row_${column} IN {${name}:Array(String)}`);
    // A run has the id and the label of each of its problems, so for these two the problem's own filter is enough.
    const held = rollupScope({ ...selection, problem: undefined, label: undefined }, parameters, TREND_BUCKETS);
    this.parameters = { ...parameters, bucket_ms: bucketMs(parameters) };
    this.scope = held && { ...held, conditions: [...held.conditions, ...own] };
    this.#condition = [condition, ...own].join(" AND ");
    this.#filtered = given.map(([, column]) => column);
  }

  /** The aggregates and their FROM clause. The rows have the problem's id as `row_id`. */
  sum(...all: Aggregates[]): string {
    const columns = [...new Set<ProblemColumn>(["id", ...this.#filtered, ...all.flatMap((each) => each.columns)])];
    // The hours that the trend's buckets divide are about a day of runs, which no other figure needs to read.
    const scope = this.scope && (all.includes(COUNTS) ? this.scope : { ...this.scope, edges: "[]" });
    const rows = scope ? problemRows(columns, scope) : problemRowsOfRuns(columns, this.#condition);
    return `${all.map(({ sql }) => sql).join(",\n    ")}\nFROM (${rows})`;
  }
}

/** What `USERS` and `NAMES` give. */
export interface Description {
  title: string;
  label: string;
  blame: Blame;
  agents: string[];
  users: number | null;
}

interface LatestRun {
  is_in_rollup: boolean;
  latest_hour: string;
  latest_trace: string;
}

/** By problem id. */
export async function describeRows(sql: Sql, rows: ProblemRows): Promise<Map<string, Description>> {
  const found = await sql<Description & LatestRun & { id: string }>(
    `SELECT row_id AS id, ${rows.sum(USERS, NAMES, LATEST)} GROUP BY id`,
    rows.parameters,
  );
  const titles = await readTitles(
    sql,
    rows,
    found.rows.filter(({ is_in_rollup }) => is_in_rollup),
  );
  return new Map(
    found.rows.map(({ id, is_in_rollup, title, label, blame, agents, users }) => [
      id,
      { title: (is_in_rollup && titles.get(id)) || title, label, blame, agents, users },
    ]),
  );
}

/** A title may quote content, so the rollup holds only the keys to the run that has it. */
async function readTitles(
  sql: Sql,
  { scope, parameters }: ProblemRows,
  runs: LatestRun[],
): Promise<Map<string, string>> {
  if (!scope || runs.length === 0) return new Map();
  const keys = `SELECT toDateTime(hour, 'UTC'), trace
    FROM (SELECT 1) ARRAY JOIN {hours:Array(UInt32)} AS hour, {traces:Array(String)} AS trace`;
  const { rows } = await sql<{ id: string; title: string }>(
    `SELECT row_id AS id, argMax(row_title, row_received_at) AS title FROM (${titleRows(keys, scope)}) GROUP BY id`,
    {
      ...parameters,
      hours: runs.map(({ latest_hour }) => Date.parse(latest_hour) / 1000),
      traces: runs.map(({ latest_trace }) => latest_trace),
    },
  );
  return new Map(rows.map(({ id, title }) => [id, title]));
}
