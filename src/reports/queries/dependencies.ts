import { LIMIT, type LibraryQuery, percentile, STEPS_IN_SCOPE } from "./query.ts";

export const DEPENDENCY_QUERIES: Record<string, LibraryQuery> = {
  "provider-errors": {
    description: "Did the provider fail? Counts failed model calls by provider, model and error class",
    sql: `
      SELECT
        provider,
        request_model,
        error_class,
        round(sum(sample_weight)) AS calls,
        min(started_at) AS first_seen,
        max(started_at) AS last_seen,
        argMax(error_message, started_at) AS example_message
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'model'
        AND error_class != ''
      GROUP BY provider, request_model, error_class
      ORDER BY calls DESC, provider, request_model
      ${LIMIT}`,
  },
  "model-latency": {
    description: "Did a model slow down? Shows the latency of successful model calls over time",
    sql: `
      SELECT
        toStartOfInterval(started_at, toIntervalMinute({minutes:UInt32})) AS time,
        model,
        round(sum(sample_weight)) AS calls,
        ${percentile(0.5, "duration_ms")} AS p50_ms,
        ${percentile(0.95, "duration_ms")} AS p95_ms,
        ${percentile(0.95, "time_to_first_token_ms")} AS p95_first_token_ms
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'model'
        AND error_class = ''
      GROUP BY time, model
      ORDER BY time, model`,
  },
  fallbacks: {
    description:
      "Did the fallback models work? Counts routing decisions by the models that failed and the model that answered",
    sql: `
      SELECT
        outcome,
        JSONExtract(detail, 'failed', 'Array(String)') AS failed_candidates,
        JSONExtractString(detail, 'chosen') AS chosen,
        round(sum(sample_weight)) AS routes,
        round(sumIf(sample_weight, run_failed)) AS in_failed_runs
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'route'
      GROUP BY outcome, failed_candidates, chosen
      ORDER BY routes DESC, chosen
      ${LIMIT}`,
  },
  retries: {
    description: "Did retries make it worse? Lists the runs with the most failed model calls",
    sql: `
      SELECT
        run_id,
        agent,
        count() AS failed_calls,
        countIf(retryable = false) AS not_retryable,
        groupUniqArray(error_class) AS error_classes,
        run_failed
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'model'
        AND error_class != ''
      GROUP BY run_id, agent, run_failed
      ORDER BY failed_calls DESC, run_id
      ${LIMIT}`,
  },
  "tool-errors": {
    description: "Did a tool fail? Shows the calls, errors and latency of each tool",
    sql: `
      SELECT
        name AS tool,
        round(sum(sample_weight)) AS calls,
        round(sumIf(sample_weight, outcome = 'error')) AS errors,
        round(100 * sumIf(sample_weight, outcome = 'error') / sum(sample_weight), 1) AS error_percent,
        ${percentile(0.95, "duration_ms")} AS p95_ms,
        argMaxIf(error_message, started_at, outcome = 'error') AS example_message
      FROM steps
      WHERE ${STEPS_IN_SCOPE}
        AND kind = 'tool'
        AND has(['', name], {tool:String})
      GROUP BY tool
      ORDER BY errors DESC, calls DESC, tool
      ${LIMIT}`,
  },
  "tool-contracts": {
    description:
      "Did a tool's interface change? Counts invalid arguments, calls to unknown tools and changed result schemas",
    sql: `
      SELECT
        step_name AS tool,
        label,
        round(sum(sample_weight)) AS calls,
        min(started_at) AS first_seen,
        argMax(message, started_at) AS example_message
      FROM findings
      WHERE ${STEPS_IN_SCOPE}
        AND label IN ('invalid_arguments', 'unknown_tool', 'tool_schema_drift')
        AND has(['', step_name], {tool:String})
      GROUP BY tool, label
      ORDER BY calls DESC, tool
      ${LIMIT}`,
  },
};
