import { LIMIT, type LibraryQuery, RUNS_IN_SCOPE, STEPS_IN_SCOPE } from "./query.ts";

export const FAILURE_QUERIES: Record<string, LibraryQuery> = {
  "failure-rate": {
    description: "When did the failures start? Counts all, failed and suspect runs over time",
    sql: `
      SELECT
        toStartOfInterval(ended_at, toIntervalMinute({minutes:UInt32})) AS time,
        round(sum(sample_weight)) AS runs,
        round(sumIf(sample_weight, failed)) AS failed_runs,
        round(sumIf(sample_weight, suspect)) AS suspect_runs,
        round(100 * sumIf(sample_weight, failed) / sum(sample_weight), 1) AS failed_percent
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND ending != 'open'
      GROUP BY time
      ORDER BY time`,
  },
  "first-causes": {
    description: "Why did runs fail, and who is to blame? Counts failed and suspect runs by first cause",
    sql: `
      SELECT
        first_cause,
        blame,
        round(sumIf(sample_weight, failed)) AS failed_runs,
        round(sumIf(sample_weight, suspect)) AS suspect_runs,
        min(ended_at) AS first_seen,
        max(ended_at) AS last_seen,
        argMax(run_id, ended_at) AS example_run
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND (failed OR suspect)
      GROUP BY first_cause, blame
      ORDER BY failed_runs + suspect_runs DESC, first_cause
      ${LIMIT}`,
  },
  findings: {
    description: "What problems were detected? Lists the newest findings, each with its run and step",
    sql: `
      SELECT started_at AS time, run_id, agent, label, severity, blame, step_name, message
      FROM findings
      WHERE ${STEPS_IN_SCOPE}
        AND has(['', label], {label:String})
      ORDER BY time DESC, run_id
      ${LIMIT}`,
  },
  releases: {
    description: "Did a release cause it? Compares the failure rate, steps and cost of each agent's releases",
    sql: `
      SELECT
        agent,
        release,
        min(started_at) AS first_seen,
        max(started_at) AS last_seen,
        round(sum(sample_weight)) AS runs,
        round(100 * sumIf(sample_weight, failed) / sum(sample_weight), 1) AS failed_percent,
        round(100 * sumIf(sample_weight, suspect) / sum(sample_weight), 1) AS suspect_percent,
        round(avgWeighted(step_count, sample_weight), 1) AS mean_steps,
        round(avgWeighted(if(unpriced_calls = 0, cost_usd, NULL), sample_weight), 4) AS mean_cost_usd
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND ending != 'open'
      GROUP BY agent, release
      ORDER BY agent, first_seen
      ${LIMIT}`,
  },
  changes: {
    description:
      "What changed? Shows when each release, model, prompt and set of tool definitions was first and last seen",
    sql: `
      SELECT
        agent,
        version.1 AS kind,
        version.2 AS value,
        min(started_at) AS first_seen,
        max(started_at) AS last_seen,
        round(sum(sample_weight)) AS runs
      FROM runs
      ARRAY JOIN arrayConcat(
        [('release', release), ('prompt', prompt_hash), ('tools', tools_hash)],
        arrayMap(model -> ('model', model), models)) AS version
      WHERE ${RUNS_IN_SCOPE}
        AND value != ''
      GROUP BY agent, kind, value
      HAVING count() > 1
      ORDER BY first_seen DESC, agent, kind
      ${LIMIT}`,
  },
  "false-successes": {
    description: "Which runs looked successful but were not? Lists runs that ended normally and failed a check",
    sql: `
      SELECT ended_at, run_id, agent, release, user_id, task_id, labels
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND has(labels, 'false_success')
      ORDER BY ended_at DESC, run_id
      ${LIMIT}`,
  },
  loops: {
    description: "Where do agents get stuck in loops? Counts loops by the step where they began",
    sql: `
      SELECT
        agent,
        release,
        step_name,
        round(sum(sample_weight)) AS loops,
        argMax(run_id, started_at) AS example_run,
        argMax(message, started_at) AS example_message
      FROM findings
      WHERE ${STEPS_IN_SCOPE}
        AND label IN ('loop', 'handoff_loop')
      GROUP BY agent, release, step_name
      ORDER BY loops DESC, agent
      ${LIMIT}`,
  },
  "error-search": {
    description: "Where else did this error occur? Lists the steps whose error contains the given text",
    sql: `
      SELECT started_at AS time, run_id, agent, kind, name, error_type, error_message
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND positionCaseInsensitiveUTF8(concat(error_type, ' ', error_message), {text:String}) > 0
      ORDER BY time DESC, run_id
      ${LIMIT}`,
  },
};
