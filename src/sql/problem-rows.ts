/**
 * The rows from which the API and Grafana sum a list of problems. A row stands for one run, or for the runs of an hour
 * that the rollup holds together. The sums are the same either way.
 */
import { all, RUN_HOUR } from "./expressions.ts";

/** The times are SQL for a `DateTime64`. A run counts if it was in progress between them. */
export interface RollupScope {
  from: string;
  to: string;
  /** SQL for an array of epoch milliseconds: where the caller's buckets meet. The rollup cannot divide an hour. */
  edges: string;
  /** Conditions on `filtered`, which the rollup and the view `runs` both have. */
  conditions: string[];
  filtered: RollupFilter[];
  /** SQL for whether a condition restricts one of `DETAIL_FILTERS`. */
  isDetailed: string;
}

/** Only the rollup's detailed rows hold these. They have many more entries, and so take longer to read. */
export const DETAIL_FILTERS = ["service", "agent", "release", "models", "request_models"] as const;
export const ROLLUP_FILTERS = ["environment", "source", ...DETAIL_FILTERS] as const;
export type RollupFilter = (typeof ROLLUP_FILTERS)[number];

/** Each column's array in the view `problem_rollup`, and its value for one run and its `problem`. */
const COLUMNS = {
  id: ["problem_id", "own_id"],
  title: ["problem_name", "problem.title"],
  label: ["problem_label", "problem.label"],
  blame: ["problem_blame", "problem.blame"],
  agents: ["problem_agents", "[agent]"],
  runs: ["problem_runs", "1"],
  failed_runs: ["problem_failed_runs", "toUInt8(failed)"],
  first_cause_runs: ["problem_first_cause_runs", "own_id = problem_id"],
  unpriced_runs: ["problem_unpriced_runs", "cost_usd IS NULL OR unpriced_calls > 0"],
  sampled: ["problem_sampled", "toBool(sample_weight > 1)"],
  user_hashes: ["problem_user_hashes", "if(user_id = '', [], [cityHash64(user_id)])"],
  cost_usd: ["problem_cost_usd", "cost_usd"],
  received_at: ["problem_received_at", "received_at"],
  trace_id: ["problem_trace_id", "trace_id"],
} as const;
export type ProblemColumn = keyof typeof COLUMNS;

const HOUR_MS = 3_600_000;

const epochMs = (time: string): string => `toUnixTimestamp64Milli(${time})`;

/** The hours that an edge divides. `to` itself is in the range, so its hour is divided even if it begins there. */
const dividedHours = ({ from, to, edges }: RollupScope): string =>
  `SELECT toDateTime(intDiv(edge, ${HOUR_MS}) * 3600, 'UTC')
  FROM (SELECT arrayJoin(arrayConcat([${epochMs(from)}, ${epochMs(to)}], ${edges})) AS edge)
  WHERE edge % ${HOUR_MS} != 0 OR edge = ${epochMs(to)}`;

const inRollup = (scope: RollupScope): string =>
  all(
    `is_detailed = (${scope.isDetailed})`,
    `hour BETWEEN ${scope.from} AND ${scope.to}`,
    `hour NOT IN (${dividedHours(scope)})`,
    ...scope.conditions,
  );

const isActive = ({ from, to }: RollupScope): string => `ended_at >= ${from} AND started_at <= ${to}`;

/** The hours are listed, because a condition that only excludes the others would not keep them from being read. */
const outsideRollup = (scope: RollupScope): string =>
  all(
    `${RUN_HOUR} IN (
  ${dividedHours(scope)}
  UNION ALL SELECT hour FROM problem_rollup_gaps WHERE hour BETWEEN ${scope.from} AND ${scope.to}
  UNION ALL SELECT DISTINCT ${RUN_HOUR} FROM run_times WHERE started_at < ${scope.from} AND ended_at >= ${scope.from})`,
    isActive(scope),
    ...scope.conditions,
  );

/**
 * A row for each problem of each run that meets `condition`. It has `started_at`, `is_rolled_up`, and `columns` with
 * the prefix `row_`, which leaves their names free for the sums.
 */
export function problemRowsOfRuns(columns: ProblemColumn[], condition: string): string {
  const values = columns.map((name) => `${COLUMNS[name][1]} AS row_${name}`);
  // Building `problems` reads every title.
  const described = values.some((value) => value.startsWith("problem.")) ? ", problems AS problem" : "";
  return `SELECT started_at, false AS is_rolled_up, ${values.join(", ")}
FROM runs ARRAY JOIN problem_ids AS own_id${described}
WHERE ${condition}`;
}

/**
 * As `problemRowsOfRuns`, with the whole hours taken from the rollup. Such a row's `started_at` is its hour, and its
 * `received_at` and `trace_id` are those of its latest run. Its title quotes nothing: `latestTitles` has the real one.
 */
export function problemRows(columns: ProblemColumn[], scope: RollupScope): string {
  const arrays = columns.map((name) => `${COLUMNS[name][0]} AS row_${name}`);
  const filters = scope.filtered.map((name) => `problem_${name} AS ${name}`);
  return `SELECT toDateTime64(hour, 6, 'UTC') AS started_at, true AS is_rolled_up, ${columns.map((name) => `row_${name}`).join(", ")}
FROM problem_rollup
ARRAY JOIN ${[...arrays, ...filters].join(", ")}
WHERE ${inRollup(scope)}
UNION ALL
${problemRowsOfRuns(columns, outsideRollup(scope))}`;
}

/** Rows for all the runs that meet `condition`, with `started_at`, `row_runs` and `row_ungrouped_runs`. */
export const trafficRowsOfRuns = (condition: string): string =>
  `SELECT started_at, 1 AS row_runs, notEmpty(labels) AND empty(problem_ids) AS row_ungrouped_runs
FROM runs
WHERE ${condition}`;

export function trafficRows(scope: RollupScope): string {
  const filters = scope.filtered.map((name) => `traffic_${name} AS ${name}`);
  return `SELECT toDateTime64(hour, 6, 'UTC') AS started_at, row_runs, row_ungrouped_runs
FROM problem_rollup
ARRAY JOIN ${["traffic_runs AS row_runs", "traffic_ungrouped_runs AS row_ungrouped_runs", ...filters].join(", ")}
WHERE ${inRollup(scope)}
UNION ALL
${trafficRowsOfRuns(outsideRollup(scope))}`;
}

/** An aggregate of a problem's rows: the hour and the trace of its latest run, which are the keys to that run. */
export const LATEST_RUN = `argMax(${RUN_HOUR}, row_received_at) AS latest_hour, argMax(row_trace_id, row_received_at) AS latest_trace`;

/** Rows with the title, as `row_title`, of each problem of the matching runs whose hour and trace `keys` selects. */
export const titleRows = (keys: string, scope: RollupScope): string =>
  problemRowsOfRuns(
    ["id", "title", "label", "received_at"],
    all(`(${RUN_HOUR}, trace_id) IN (${keys})`, isActive(scope), ...scope.conditions),
  );
