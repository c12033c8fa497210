/** The public SQL interface. A column here stays for good; `docs/sql.md` describes each. */

/** Files the checks, feedback and scores whose run has not been found yet. */
export const PENDING_TRACE = "f".repeat(32);

/** A span's own id is its record's, and is not stored twice. */
export const SPAN_ID = "if(signal = 'span', record_id, log_span_id) AS span_id";

/** The map `content`, with its long values put together again. A row of schema 1 has no pieces. */
export const WHOLE_CONTENT = `mapFromArrays(
  mapKeys(content),
  arrayMap((pieces, rest) -> concat(arrayStringConcat(pieces), rest),
    arrayResize(content_pieces, length(content)), mapValues(content)))`;

/** ClickHouse sizes a block by its stored bytes, which are few where pieces repeat, and then puts all of it together. */
const SMALL_BLOCKS = "SETTINGS max_block_size = 1024";

const RECORD_COLUMNS = `
  resource['service.name'] AS service,
  resource,
  scope_name,
  scope_version,
  CAST(mapConcat(stored.attributes, ${WHOLE_CONTENT}), 'Map(LowCardinality(String), String)') AS attributes,
  dropped_attributes,
  flags,
  received_at`;

const RUN_COLUMNS = "service, environment, release, agent, source, sample_weight";

/** A filter on a step's own time prunes nothing, so rows that belong to a run carry its times too. */
const OWNER_COLUMNS = `
  run_id,
  trace_id,
  stored.started_at AS run_started_at,
  stored.ended_at AS run_ended_at,
  models AS run_models,
  request_models AS run_request_models,
  ending AS run_ending,
  failed AS run_failed,
  first_cause AS run_first_cause,
  ${RUN_COLUMNS}`;

export const VIEWS: Record<string, string> = {
  spans: `
    SELECT
      trace_id,
      ${SPAN_ID},
      parent_span_id,
      name,
      ['unspecified', 'internal', 'server', 'client', 'producer', 'consumer'][stored.kind + 1] AS kind,
      started_at,
      ended_at,
      if(toYear(started_at) > 1970 AND ended_at >= started_at,
        (toUnixTimestamp64Nano(ended_at) - toUnixTimestamp64Nano(started_at)) / 1e6, NULL) AS duration_ms,
      ['unset', 'ok', 'error'][stored.status + 1] AS status,
      status_text AS status_message,
      trace_state,
      JSONExtract(stored.events, 'Array(Tuple(name String, time_unix_nano UInt64, attributes Map(String, String)))') AS events,
      JSONExtract(stored.links, 'Array(Tuple(trace_id String, span_id String, attributes Map(String, String)))') AS links,
      ${RECORD_COLUMNS}
    FROM stored_records AS stored FINAL
    WHERE signal = 'span'
    ${SMALL_BLOCKS}`,

  logs: `
    SELECT
      trace_id,
      ${SPAN_ID},
      started_at AS time,
      name AS event_name,
      status AS severity_number,
      status_text AS severity_text,
      body,
      ${RECORD_COLUMNS}
    FROM stored_records AS stored FINAL
    WHERE signal = 'log'
    ${SMALL_BLOCKS}`,

  // Each call repeats the history, so only what follows the last reply in its input is new.
  messages: `
    WITH
      JSONExtractString(observation, 'kind') AS record_kind,
      JSONExtractArrayRaw(observation, if(record_kind = 'message', 'messages', 'input')) AS sent,
      arrayLastIndex(each -> JSONExtractString(each, 'role') = 'assistant', sent) AS last_reply,
      arrayConcat(
        if(record_kind = 'message', sent, arraySlice(sent, last_reply + 1)),
        arrayFilter(each -> each != '', [JSONExtractRaw(observation, 'output')])) AS unseen
    SELECT
      trace_id,
      ${SPAN_ID},
      started_at,
      position,
      JSONExtractString(message, 'role') AS role,
      JSONExtractString(message, 'text') AS text,
      JSONExtract(message, 'toolCalls', 'Array(Tuple(id String, name String, arguments String))') AS tool_calls
    FROM stored_records FINAL
    ARRAY JOIN unseen AS message, arrayEnumerate(unseen) AS position
    WHERE record_kind IN ('model', 'message')`,

  runs: `
    SELECT
      run_id, trace_id, started_at, ended_at, duration_ms, waiting_ms, retry_ms,
      ${RUN_COLUMNS},
      external_id, task_id, trial, conversation_id, user_id,
      ending, verdict, failed, suspect, labels, first_cause, first_cause_cluster, first_cause_step_id, blame,
      models, request_models, step_count, model_calls, tool_calls, unmetered_calls, unpriced_calls,
      input_tokens, cached_input_tokens, cache_write_tokens, output_tokens, reasoning_tokens, cost_usd,
      rating, overridden, review_ms, fix_ms, switch_ms,
      has_root, content, has_tool_definitions, prompt_hash, tools_hash, dialects, flaws,
      received_at,
      fromUnixTimestamp64Micro(toInt64(version), 'UTC') AS analysed_at
    FROM stored_runs FINAL`,

  steps: `
    SELECT
      ${OWNER_COLUMNS},
      step.id AS step_id,
      step.parent_id AS parent_step_id,
      if(step.has_span, left(step.id, 16), '') AS span_id,
      position,
      step.kind AS kind,
      step.name AS name,
      step.agent AS step_agent,
      step.started_at AS started_at,
      addMicroseconds(step.started_at, toInt64(round(step.duration_ms * 1000))) AS ended_at,
      step.duration_ms AS duration_ms,
      step.outcome AS outcome,
      step.error_class AS error_class,
      step.error_type AS error_type,
      error_message,
      step.http_status AS http_status,
      step.retryable AS retryable,
      step.retry_after_ms AS retry_after_ms,
      step.provider AS provider,
      step.gateway AS gateway,
      step.request_model AS request_model,
      step.model AS model,
      step.response_id AS response_id,
      step.attempt AS attempt,
      step.time_to_first_token_ms AS time_to_first_token_ms,
      step.input_tokens AS input_tokens,
      step.cached_input_tokens AS cached_input_tokens,
      step.cache_write_tokens AS cache_write_tokens,
      step.output_tokens AS output_tokens,
      step.reasoning_tokens AS reasoning_tokens,
      step.cost_usd AS cost_usd,
      step.cost_source AS cost_source,
      step.requests_headroom AS requests_headroom,
      step.tokens_headroom AS tokens_headroom,
      step.effect AS effect,
      step.likely_effect AS likely_effect,
      step.detail AS detail
    FROM stored_runs AS stored FINAL
    ARRAY JOIN
      step,
      arrayEnumerate(stored.step.kind) AS position,
      arrayResize(step_error_messages, step_count) AS error_message`,

  findings: `
    SELECT
      ${OWNER_COLUMNS},
      finding.step_id AS step_id,
      finding.step_index AS position,
      if(position = 0, stored.started_at, step.started_at[position]) AS started_at,
      step.kind[position] AS step_kind,
      step.name[position] AS step_name,
      finding.label AS label,
      finding.cluster AS cluster,
      finding.severity AS severity,
      finding.basis AS basis,
      finding.blame AS blame,
      toBool(finding.label = first_cause AND finding.step_id = first_cause_step_id) AS is_first_cause,
      message,
      evidence
    FROM stored_runs AS stored FINAL
    ARRAY JOIN
      finding,
      arrayResize(finding_messages, length(stored.finding.label)) AS message,
      arrayResize(finding_evidence, length(stored.finding.label)) AS evidence`,
};
