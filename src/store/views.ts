/** The public SQL interface. A released view or column is never removed. `docs/sql.md` describes each one. */
import { HIDDEN, NAME_LABELS } from "../output/hidden-content.ts";
import { BILLABLE_STEPS } from "../sql/expressions.ts";
import { TRANSCRIPT_OFFSET, TRANSCRIPT_SCOPE } from "../transcripts/transcript.ts";
import { FINDING_PROBLEM_COLUMNS, FIRST_CAUSE_PROBLEM, PROBLEM_VIEWS, RUN_PROBLEM_COLUMNS } from "./problem-views.ts";
import { IS_REVIEWED, reviewsView } from "./review-columns.ts";
import { ROLLUP_HOURS_VIEW } from "./rollup-hours.ts";
import { runsByModel } from "./runs-by-model.ts";
import { HIDES_CONTENT, hideable } from "./sql-access.ts";
import { OBSERVED_MESSAGES } from "./stored-observation.ts";

/** The trace id under which checks, feedback and scores are stored until their run is found. */
export const PENDING_TRACE = "f".repeat(32);

/** A span's id is stored as its `record_id`. Only a log record has the span's id in a separate column. */
export const SPAN_ID = "if(signal = 'span', record_id, log_span_id) AS span_id";

/** The map `content`, with each long value joined from its pieces. A row written under schema 1 has no pieces. */
export const WHOLE_CONTENT = `mapFromArrays(
  mapKeys(content),
  arrayMap((pieces, rest) -> concat(arrayStringConcat(pieces), rest),
    arrayResize(content_pieces, length(content)), mapValues(content)))`;

/** Limits memory. ClickHouse sizes a block by its stored bytes, and content with repeated pieces is far larger once joined. */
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

const RUN_ATTRIBUTES = "CAST(attributes, 'Map(String, String)')";

/** The run's columns in the rows of its steps and findings. Only a filter on the run's times can use the table's indexes. */
const PARENT_RUN_COLUMNS = `
  run_id,
  trace_id,
  stored.started_at AS run_started_at,
  stored.ended_at AS run_ended_at,
  models AS run_models,
  request_models AS run_request_models,
  ending AS run_ending,
  failed AS run_failed,
  first_cause AS run_first_cause,
  ${FIRST_CAUSE_PROBLEM} AS run_problem_id,
  ${RUN_ATTRIBUTES} AS run_attributes,
  ${RUN_COLUMNS}`;

/** The columns of `steps` that are stored under the same name and need no conversion, in the view's order. */
const STEP_DETAILS = [
  "http_status",
  "retryable",
  "retry_after_ms",
  "provider",
  "gateway",
  "request_model",
  "model",
  "response_id",
  "attempt",
  "time_to_first_token_ms",
  "input_tokens",
  "cached_input_tokens",
  "cache_write_tokens",
  "output_tokens",
  "reasoning_tokens",
  "cost_usd",
  "cost_source",
  "requests_headroom",
  "tokens_headroom",
  "effect",
  "likely_effect",
  "detail",
  "dependency",
  "dependency_ms",
  "dependency_failed",
  "cost_is_partial",
  "service_tier",
] as const;

/** The columns of `steps` that `steps_by_run` has as arrays. */
export type StepColumn =
  | ("step_id" | "parent_step_id" | "span_id" | "position" | "kind" | "name" | "step_agent")
  | ("started_at" | "ended_at" | "duration_ms" | "outcome" | "error_class" | "error_type" | "error_message")
  | (typeof STEP_DETAILS)[number];

/** `detail` is the expression for that column. */
const stepDetailColumns = (detail: string): string =>
  STEP_DETAILS.map((name) => `${name === "detail" ? detail : `step.${name}`} AS ${name}`).join(",\n      ");

/** A route's reason is free text, and a difference's path is made of the checked state's keys. Each is the last key. */
const withoutFreeText = (detail: string): string => `replaceRegexpOne(${detail}, ',?"(reason|differences)":.*', '}')`;

/** The columns of the view `runs`. */
const WHOLE_RUN = `
      run_id, trace_id, started_at, ended_at, duration_ms, waiting_ms, retry_ms,
      ${RUN_COLUMNS},
      external_id, task_id, trial, conversation_id, user_id,
      ending, verdict, failed, suspect, labels, first_cause, first_cause_cluster, first_cause_step_id, blame,
      models, request_models, step_count, model_calls, tool_calls, unmetered_calls, unpriced_calls,
      input_tokens, cached_input_tokens, cache_write_tokens, output_tokens, reasoning_tokens, cost_usd,
      rating, overridden, review_ms, fix_ms, switch_ms,
      has_root, content, has_tool_definitions, prompt_hash, tools_hash, dialects, flaws,
      received_at,
      fromUnixTimestamp64Micro(toInt64(version), 'UTC') AS analysed_at,
      ${RUN_ATTRIBUTES} AS attributes,
      linked_trace_ids, linked_run_ids,
      ${RUN_PROBLEM_COLUMNS}`;

/** The columns of the view `conversations`, from runs that go by the name `run` and are grouped by conversation. */
export const CONVERSATION_COLUMNS = `
      conversation_id,
      argMinIf(run.user_id, (run.started_at, run.run_id), run.user_id != '') AS user_id,
      arraySort(groupUniqArrayIf(toString(run.agent), run.agent != '')) AS agents,
      min(run.started_at) AS started_at,
      max(run.ended_at) AS ended_at,
      count() AS runs,
      countIf(run.failed) AS failed_runs,
      countIf(run.suspect) AS suspect_runs,
      sum(run.cost_usd) AS cost_usd,
      sum(run.unpriced_calls) AS unpriced_calls,
      toBool(max(run.sample_weight) > 1) AS sampled`;

/** A transcript's observations hold no messages, so these are read as they were sent, in OpenAI's chat format. */
const TRANSCRIPT_MESSAGES = `
    WITH JSONExtractArrayRaw(${WHOLE_CONTENT}['gen_ai.input.messages']) AS history
    SELECT
      trace_id,
      ${SPAN_ID},
      started_at,
      toUInt32(toUInt32OrZero(attributes['${TRANSCRIPT_OFFSET}']) + number) AS position,
      transform(JSONExtractString(message, 'role'), ['developer', 'function'], ['system', 'tool']) AS role,
      multiIf(
        JSONType(message, 'content') IN ('String', 'Null'), JSONExtractString(message, 'content'),
        JSONHas(message, 'content', 1, 'type'), arrayStringConcat(arrayFilter(each -> each != '',
          arrayMap(part -> JSONExtractString(part, 'text'), JSONExtractArrayRaw(message, 'content'))), char(10)),
        JSONExtractRaw(message, 'content')) AS text,
      CAST(
        arrayMap(
          (call, called) -> (
            JSONExtractString(call, 'id'),
            JSONExtractString(called, 'name'),
            if(JSONType(called, 'arguments') = 'String', JSONExtractString(called, 'arguments'), JSONExtractRaw(called, 'arguments'))),
          JSONExtractArrayRaw(message, 'tool_calls'),
          arrayMap(
            call -> if(JSONHas(call, 'function'), JSONExtractRaw(call, 'function'), call),
            JSONExtractArrayRaw(message, 'tool_calls'))),
        'Array(Tuple(id String, name String, arguments String))') AS tool_calls
    FROM (SELECT * FROM stored_records FINAL WHERE scope_name = '${TRANSCRIPT_SCOPE}')
    ARRAY JOIN history AS message, arrayEnumerate(history) AS number`;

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

  // Each model call repeats the conversation so far, so only the input after the last assistant message is new.
  messages: `
    WITH
      ${OBSERVED_MESSAGES} AS observed,
      JSONExtractString(observed, 'kind') AS record_kind,
      JSONExtractArrayRaw(observed, if(record_kind = 'message', 'messages', 'input')) AS sent,
      arrayLastIndex(each -> JSONExtractString(each, 'role') = 'assistant', sent) AS last_reply,
      arrayConcat(
        if(record_kind = 'message', sent, arraySlice(sent, last_reply + 1)),
        arrayFilter(each -> each != '', [JSONExtractRaw(observed, 'output')])) AS unseen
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
    WHERE record_kind IN ('model', 'message')
    UNION ALL ${TRANSCRIPT_MESSAGES}`,

  runs: `SELECT ${WHOLE_RUN} FROM stored_runs FINAL`,

  // The arrays have an element for each step. Only a model call names a model.
  runs_with_calls: `
    WITH arrayMap((called, billable) -> called != '' AND billable, step.model, ${BILLABLE_STEPS}) AS billable_calls
    SELECT ${WHOLE_RUN},
      step.model AS call_models,
      arrayMap((asked, answered) -> if(asked = '', answered, asked), step.request_model, step.model) AS call_request_models,
      step.input_tokens AS call_input_tokens,
      step.cached_input_tokens AS call_cached_input_tokens,
      step.output_tokens AS call_output_tokens,
      step.cost_usd AS call_cost_usd,
      arrayMap((billable, cost, is_partial) -> toUInt8(billable AND (cost IS NULL OR is_partial)),
        billable_calls, step.cost_usd, step.cost_is_partial) AS call_unpriced,
      arrayMap((billable, input, output) -> billable AND (input IS NULL OR output IS NULL),
        billable_calls, step.input_tokens, step.output_tokens) AS call_unmetered
    FROM stored_runs FINAL`,

  runs_by_model: runsByModel(WHOLE_RUN, "models", "step.model"),

  runs_by_request_model: runsByModel(
    WHOLE_RUN,
    "request_models",
    "arrayMap((asked, answered) -> if(asked = '', answered, asked), step.request_model, step.model)",
  ),

  // A replay repeats a turn that is already there.
  conversations: `
    SELECT ${CONVERSATION_COLUMNS}
    FROM stored_runs AS run FINAL
    WHERE conversation_id != '' AND run.source != 'replay'
    GROUP BY conversation_id`,

  steps: `
    SELECT
      ${PARENT_RUN_COLUMNS},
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
      ${hideable("stored_message")} AS error_message,
      ${stepDetailColumns(`if(${HIDES_CONTENT}, ${withoutFreeText("step.detail")}, step.detail)`)}
    FROM stored_runs AS stored FINAL
    ARRAY JOIN
      step,
      arrayEnumerate(stored.step.kind) AS position,
      arrayResize(step_error_messages, step_count) AS stored_message`,

  // ClickHouse reads every array that an ARRAY JOIN in a view names, whether or not the query uses it. This view leaves
  // the ARRAY JOIN to the query, which can then name only the arrays that it needs.
  steps_by_run: `
    SELECT
      ${PARENT_RUN_COLUMNS},
      step.id AS step_id,
      step.parent_id AS parent_step_id,
      arrayMap((id, has_span) -> if(has_span, left(id, 16), ''), step.id, step.has_span) AS span_id,
      arrayEnumerate(step.kind) AS position,
      step.kind AS kind,
      step.name AS name,
      step.agent AS step_agent,
      step.started_at AS started_at,
      arrayMap((start, ms) -> addMicroseconds(start, toInt64(round(ms * 1000))), step.started_at, step.duration_ms) AS ended_at,
      step.duration_ms AS duration_ms,
      step.outcome AS outcome,
      step.error_class AS error_class,
      step.error_type AS error_type,
      arrayMap(text -> ${hideable("text")}, arrayResize(step_error_messages, step_count)) AS error_message,
      ${stepDetailColumns(`if(${HIDES_CONTENT}, arrayMap(text -> ${withoutFreeText("text")}, step.detail), step.detail)`)}
    FROM stored_runs AS stored FINAL`,

  // The run's other columns here are those by which a list is sorted, so that a search needs one pass over the texts.
  run_texts: `
    SELECT
      run_id, trace_id, started_at, ended_at, duration_ms, cost_usd, step_count,
      texts, text_kinds AS kinds, text_positions AS positions, step.id AS step_ids, step.name AS step_names,
      multiIf(
        notEmpty(text_positions), 'stored',
        text_count > 0, 'expired',
        text_count IS NULL AND content = 'text', 'needs_relabel',
        'without_content') AS state
    FROM stored_runs FINAL`,

  alert_events: `
    SELECT
      at,
      alert,
      mapApply(
        (name, text) -> (name, if(${HIDES_CONTENT} AND NOT has(['${NAME_LABELS.join("', '")}'], name), '${HIDDEN}', text)),
        JSONExtract(stored.labels, 'Map(String, String)')) AS labels,
      state, fingerprint, value, started_at
    FROM stored_alert_events AS stored FINAL`,

  audit_events: `
    SELECT at, id, caller, action, outcome, targets, JSONExtract(stored.details, 'Map(String, String)') AS details, sql
    FROM stored_audit_events AS stored FINAL`,

  judge_calls: `
    SELECT
      at, purpose, trace_id, run_id, agent, model, outcome, error, duration_ms, input_tokens, output_tokens,
      cost_usd, charged_usd, shortened, questions, labels, dropped
    FROM stored_judge_calls FINAL
    WHERE outcome != 'skipped'`,

  // Gives a time range a lower bound on `started_at`, which is in the sort key. The index on `ended_at` is not enough
  // with FINAL: when an old run is rewritten in the same part as a new one, every run between the two is read. This view
  // has no FINAL, so the index works. It can include replaced rows, which only make the bound earlier.
  run_times: "SELECT started_at, ended_at, conversation_id FROM stored_runs",

  findings: `
    SELECT
      ${PARENT_RUN_COLUMNS},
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
      ${hideable("stored_message")} AS message,
      ${hideable("stored_evidence")} AS evidence,
      ${FINDING_PROBLEM_COLUMNS},
      ${IS_REVIEWED} AS reviewed
    FROM stored_runs AS stored FINAL
    ARRAY JOIN
      finding,
      arrayResize(finding_messages, length(stored.finding.label)) AS stored_message,
      arrayResize(finding_evidence, length(stored.finding.label)) AS stored_evidence,
      arrayResize(finding_problem_ids, length(stored.finding.label)) AS problem_id`,

  reviews: reviewsView(PARENT_RUN_COLUMNS),

  rollup_hours: ROLLUP_HOURS_VIEW,

  ...PROBLEM_VIEWS,
};
