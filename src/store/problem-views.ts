/**
 * The views of problems. A problem's figures cover all its runs, which can be a year of them, so settled hours are read
 * from the rollup `problem_hours`. The hours that have changed since are computed from the runs, within the view. The
 * views are therefore up to date whether or not the rollup is.
 */

import { RUN_HOUR } from "../sql/expressions.ts";
import { ROLLUP_FILTERS, type RollupFilter } from "../sql/problem-rows.ts";
import { changedHoursSql } from "./changed-runs.ts";
import { PROBLEM_STATUSES } from "./problem-status.ts";
import { HIDES_CONTENT, hideable } from "./sql-access.ts";
import { currentStateSql } from "./state.ts";

export const ROLLUP_CONSUMER = "problem-hours";

/** A title may quote content. Where it has expired or is hidden, the problem's name takes its place. */
const TITLES = `arrayMap((name, title) -> if(title = '' OR ${HIDES_CONTENT}, toString(name), title),
  problem_names, arrayResize(problem_titles, length(problem_ids)))`;

/** The first cause's problem is stored first. */
export const FIRST_CAUSE_PROBLEM = "if(first_cause = '', '', toString(problem_ids[1]))";

export const RUN_PROBLEM_COLUMNS = `
  ${FIRST_CAUSE_PROBLEM} AS problem_id,
  problem_ids,
  CAST(arrayZip(problem_ids, ${TITLES}, problem_labels, problem_blames),
    'Array(Tuple(problem_id String, title String, label String, blame String))') AS problems`;

/** These follow an ARRAY JOIN that names `problem_id`. */
export const FINDING_PROBLEM_COLUMNS = `
  problem_id,
  ${TITLES}[indexOf(problem_ids, problem_id)] AS problem_title,
  ${hideable("problem_groupings[indexOf(problem_ids, problem_id)]")} AS problem_grouping`;

/** `argMax` is far slower with a tuple as its key, so runs that arrived together are in no fixed order. */
const LATEST = "run.received_at";
const NEVER = "toDateTime64(0, 6, 'UTC')";

const FILTERED = Object.fromEntries(ROLLUP_FILTERS.map((name) => [name, `run.${name}`])) as Record<
  RollupFilter,
  string
>;

/**
 * What the rollup holds for a problem and an hour, and how each value follows from the runs. The values that are no
 * aggregates divide the problem's runs into entries.
 */
export const HOURLY = {
  name: "entry_name",
  label: "entry_label",
  blame: "entry_blame",
  ...FILTERED,
  agents: "groupUniqArrayIf(toString(run.agent), run.agent != '')",
  first_seen: "min(run.started_at)",
  first_release: "argMin(toString(run.release), run.started_at)",
  last_seen: "max(run.started_at)",
  runs: "count()",
  failed_runs: "countIf(run.failed)",
  first_cause_runs: "countIf(run.first_cause != '' AND entry_id = run.problem_ids[1])",
  unpriced_runs: "countIf(run.cost_usd IS NULL OR run.unpriced_calls > 0)",
  sampled: "toBool(max(run.sample_weight) > 1)",
  user_hashes: "groupUniqArrayIf(cityHash64(run.user_id), run.user_id != '')",
  cost_usd: "sum(run.cost_usd)",
  received_at: "max(run.received_at)",
  trace_id: `argMax(run.trace_id, ${LATEST})`,
};
type HourlyColumn = keyof typeof HOURLY;

/** The same for all the runs of an hour. */
export const TRAFFIC = {
  ...FILTERED,
  runs: "count()",
  ungrouped_runs: "countIf(notEmpty(run.labels) AND empty(run.problem_ids))",
};

/** `hours` is a subquery. A view reads every array that its ARRAY JOIN names, so only the needed ones are named. */
export function hourlyFromRuns(columns: HourlyColumn[], hours: string, values = HOURLY): string {
  const entries = (["name", "label", "blame"] as const).filter((column) => columns.includes(column));
  return `
    SELECT toStartOfHour(run.started_at) AS hour, entry_id AS hourly_id, ${columns.map((name) => `${values[name]} AS hourly_${name}`).join(", ")}
    FROM stored_runs AS run FINAL
    ARRAY JOIN ${["id", ...entries].map((name) => `problem_${name}s AS entry_${name}`).join(", ")}
    WHERE toStartOfHour(run.started_at) GLOBAL IN ${hours}
    GROUP BY ALL`;
}

export const trafficFromRuns = (hours: string, values: typeof TRAFFIC): string => `
    SELECT toStartOfHour(run.started_at) AS hour, ${Object.entries(values)
      .map(([name, value]) => `${value} AS hourly_${name}`)
      .join(", ")}
    FROM stored_runs AS run FINAL
    WHERE toStartOfHour(run.started_at) GLOBAL IN ${hours}
    GROUP BY ALL`;

const CHANGED_HOURS = changedHoursSql(ROLLUP_CONSUMER);

const hourlyFromRollup = (columns: HourlyColumn[]): string => `
  SELECT hour, hourly_id, ${columns.map((name) => `hourly_${name}`).join(", ")}
  FROM problem_hours FINAL
  ARRAY JOIN problem.id AS hourly_id, ${columns.map((name) => `problem.${name} AS hourly_${name}`).join(", ")}
  WHERE NOT is_detailed AND hour GLOBAL NOT IN ${CHANGED_HOURS}`;

const hourly = (columns: HourlyColumn[]): string =>
  `(${hourlyFromRollup(columns)} UNION ALL ${hourlyFromRuns(columns, CHANGED_HOURS)})`;

const SEEN: HourlyColumn[] = ["source", "first_release", "first_seen", "last_seen"];
const SEEN_TOTALS = `
  CAST(hourly_id, 'String') AS problem_id,
  min(hourly_first_seen) AS first_seen,
  max(hourly_last_seen) AS last_seen,
  argMin(hourly_first_release, hourly_first_seen) AS first_release,
  max(if(hourly_source = 'live', hourly_last_seen, ${NEVER})) AS last_live`;

const MARKS = `(
  SELECT key AS problem_id, JSONExtractString(value, 'status') AS marked, changed_at, changed_by
  FROM (${currentStateSql(`kind = '${PROBLEM_STATUSES.name}'`)})) AS marks`;

/** A profile may set `join_use_nulls`, so a missing mark can be either NULL or empty. */
const STATUS_COLUMNS = `
  multiIf(
    ifNull(marked, '') = '', 'open',
    ifNull(marked = 'resolved' AND last_live > changed_at, 0), 'regressed',
    ifNull(marked, '')) AS status,
  if(ifNull(marked, '') = '', NULL, changed_at) AS status_changed_at,
  ifNull(changed_by, '') AS status_changed_by`;

/**
 * The rollup holds no title, only the trace of each problem's latest run. A title is read from that run, so it is gone
 * as soon as the run is erased or its content has expired.
 */
const LATEST_TRACES = `(
  SELECT tupleElement(argMax((hour, hourly_trace_id), hourly_received_at) AS latest, 1), tupleElement(latest, 2)
  FROM (${hourlyFromRollup(["received_at", "trace_id"])})
  GROUP BY hourly_id)`;
const titlesOfRuns = (condition: string): string => `
  SELECT toString(id) AS problem_id, entry_title, received_at
  FROM stored_runs FINAL
  ARRAY JOIN problem_ids AS id, arrayResize(problem_titles, length(problem_ids)) AS entry_title
  WHERE ${condition} AND entry_title != ''`;
const LATEST_TITLES = `(
  SELECT problem_id, argMax(entry_title, received_at) AS quoted_title
  FROM (
    ${titlesOfRuns(`${RUN_HOUR} GLOBAL IN ${CHANGED_HOURS}`)}
    UNION ALL
    ${titlesOfRuns(`(${RUN_HOUR}, trace_id) GLOBAL IN ${LATEST_TRACES}`)})
  GROUP BY problem_id) AS titles`;

const arraysOf = (nested: string, columns: string[]): string =>
  columns.map((name) => `${nested}.${name} AS ${nested}_${name}`).join(", ");

export const PROBLEM_VIEWS = {
  // These two serve `src/sql/problem-rows.ts`, which leaves out the arrays that it does not need.
  problem_rollup: `
    SELECT hour, is_detailed, ${arraysOf("problem", ["id", ...Object.keys(HOURLY)])}, ${arraysOf("traffic", Object.keys(TRAFFIC))}
    FROM problem_hours FINAL
    WHERE hour GLOBAL NOT IN ${CHANGED_HOURS}`,

  problem_rollup_gaps: `SELECT hour FROM ${CHANGED_HOURS}`,

  problem_statuses: `
    SELECT seen.problem_id AS problem_id, first_seen, last_seen, first_release, ${STATUS_COLUMNS}
    FROM (SELECT ${SEEN_TOTALS} FROM ${hourly(SEEN)} GROUP BY hourly_id) AS seen
    LEFT JOIN ${MARKS} ON marks.problem_id = seen.problem_id`,

  problems: `
    SELECT
      totals.problem_id AS problem_id,
      if(ifNull(quoted_title, '') = '' OR ${HIDES_CONTENT}, name, ifNull(quoted_title, '')) AS title,
      label, blame, agents, first_seen, last_seen, first_release, runs, failed_runs, users, cost_usd,
      ${STATUS_COLUMNS}
    FROM (
      SELECT
        ${SEEN_TOTALS},
        argMax(hourly_name, hourly_received_at) AS name,
        argMax(hourly_label, hourly_received_at) AS label,
        argMax(hourly_blame, hourly_received_at) AS blame,
        arraySort(groupUniqArrayArray(hourly_agents)) AS agents,
        sum(hourly_runs) AS runs,
        sum(hourly_failed_runs) AS failed_runs,
        nullIf(uniqExactArray(hourly_user_hashes), 0) AS users,
        sum(hourly_cost_usd) AS cost_usd
      FROM ${hourly([...SEEN, "name", "label", "blame", "agents", "runs", "failed_runs", "user_hashes", "cost_usd", "received_at"])}
      GROUP BY hourly_id) AS totals
    LEFT JOIN ${LATEST_TITLES} ON titles.problem_id = totals.problem_id
    LEFT JOIN ${MARKS} ON marks.problem_id = totals.problem_id`,
};
