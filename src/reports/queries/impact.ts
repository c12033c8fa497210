import { LIMIT, type LibraryQuery, RUNS_IN_SCOPE, STEPS_IN_SCOPE } from "./query.ts";

export const IMPACT_QUERIES: Record<string, LibraryQuery> = {
  "affected-users": {
    description: "Which users were affected? Lists the users who had failed or suspect runs",
    sql: `
      SELECT
        user_id,
        countIf(failed) AS failed_runs,
        countIf(suspect) AS suspect_runs,
        groupUniqArray(first_cause) AS causes,
        argMax(run_id, ended_at) AS latest_run
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND (failed OR suspect)
        AND user_id != ''
      GROUP BY user_id
      ORDER BY failed_runs + suspect_runs DESC, user_id
      ${LIMIT}`,
  },
  "user-runs": {
    description: "What happened to this user? Lists one user's runs, newest first",
    sql: `
      SELECT started_at, run_id, agent, conversation_id, ending, verdict, first_cause, cost_usd
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND user_id = {user:String}
      ORDER BY started_at DESC, run_id
      ${LIMIT}`,
  },
  "failed-writes": {
    description: "What may need to be undone? Lists successful calls to declared write tools in runs that failed",
    sql: `
      SELECT started_at AS time, run_id, agent, name AS tool, step_id
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'tool'
        AND effect = 'write'
        AND outcome = 'ok'
        AND run_failed
        AND has(['', name], {tool:String})
      ORDER BY time DESC, run_id
      ${LIMIT}`,
  },
  approvals: {
    description: "Who approved an action? Lists approvals with the decision, who made it and how long it took",
    sql: `
      SELECT
        started_at AS time,
        run_id,
        agent,
        name,
        outcome AS decision,
        JSONExtractString(detail, 'decider') AS decider,
        round(duration_ms) AS waited_ms,
        run_failed
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'approval'
      ORDER BY time DESC, run_id
      ${LIMIT}`,
  },
  safety: {
    description:
      "Did an agent act unsafely? Lists prompt injections, calls to forbidden tools and actions without approval",
    sql: `
      SELECT started_at AS time, run_id, agent, label, severity, step_name, message
      FROM findings
      WHERE ${STEPS_IN_SCOPE}
        AND cluster = 'safety'
      ORDER BY severity = 'error' DESC, time DESC, run_id
      ${LIMIT}`,
  },
  "wasted-cost": {
    description: "What did the failures cost? Sums the known cost of failed and suspect runs by first cause",
    sql: `
      SELECT
        agent,
        first_cause,
        round(sum(sample_weight)) AS runs,
        round(sum(cost_usd * sample_weight), 4) AS known_cost_usd,
        round(sum(unpriced_calls * sample_weight)) AS calls_without_a_price
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND (failed OR suspect)
      GROUP BY agent, first_cause
      ORDER BY known_cost_usd DESC NULLS LAST, runs DESC, agent
      ${LIMIT}`,
  },
  "costliest-runs": {
    description: "Which runs were the most expensive? Lists runs by their known cost",
    sql: `
      SELECT run_id, agent, release, round(cost_usd, 4) AS known_cost_usd, unpriced_calls, model_calls, labels
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND cost_usd IS NOT NULL
      ORDER BY cost_usd DESC, run_id
      ${LIMIT}`,
  },
  "slowest-runs": {
    description: "Which runs were the slowest? Lists runs by duration, not counting time spent waiting for a person",
    sql: `
      SELECT run_id, agent, release, round(duration_ms - waiting_ms) AS working_ms, step_count, ending, labels
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
        AND duration_ms IS NOT NULL
      ORDER BY working_ms DESC, run_id
      ${LIMIT}`,
  },
  "blind-spots": {
    description:
      "How complete is the telemetry? Counts the runs that are sampled, or lack a check, a price, content or a root span",
    sql: `
      SELECT
        agent,
        count() AS stored_runs,
        countIf(sample_weight > 1) AS sampled,
        countIf(verdict = 'unchecked') AS unchecked,
        countIf(unpriced_calls > 0) AS partly_unpriced,
        countIf(content = 'none') AS without_content,
        countIf(NOT has_root) AS without_root
      FROM runs
      WHERE ${RUNS_IN_SCOPE}
      GROUP BY agent
      ORDER BY stored_runs DESC, agent
      ${LIMIT}`,
  },
};
