import { createTable, type Layout, type TableDefinition } from "../layout.ts";

const typed = (type: string, names: string): string[] =>
  names.split(/\s+/).map((name) => `${name} ${type} CODEC(ZSTD(1))`);

const histograms = (value: string, weight: string, names: string): string[] =>
  names
    .split(/\s+/)
    .flatMap((name) => [
      ...typed(`Array(${value})`, `${name}_values`),
      ...typed(`Array(${weight})`, `${name}_weights`),
    ]);

const COLUMNS = [
  ...typed("LowCardinality(String)", "subject"),
  ...typed("UInt16", "seconds"),
  "at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1))",
  ...typed("DateTime('UTC')", "run_hour"),
  ...typed("UInt64", "version checksum row_count fewest_calls most_calls"),
  ...typed(
    "LowCardinality(String)",
    `environment service agent release source ending verdict first_cause first_cause_cluster blame content
     provider gateway request_model model name outcome error_class likely_effect run_ending
     label cluster step_kind step_name`,
  ),
  ...typed("String", "task_id chain"),
  ...typed(
    "Array(LowCardinality(String))",
    "models request_models run_models run_request_models labels dialects flaws",
  ),
  ...typed(
    "Bool",
    "failed suspect has_root has_tool_definitions has_duration cost_is_partial by_person run_failed is_first_cause",
  ),
  ...typed("Nullable(Bool)", "overridden"),
  ...typed("Nullable(UInt32)", "trial"),
  ...typed("UInt8", "length_band"),
  ...typed("DateTime64(6, 'UTC')", "first_started_at"),
  ...typed(
    "Float64",
    "sample_weight run_weight model_calls tool_calls unmetered_calls unpriced_calls waiting_ms retry_ms",
  ),
  ...typed(
    "Nullable(Float64)",
    `input_tokens cached_input_tokens output_tokens cost_usd rating review_ms fix_ms switch_ms
     duration_ms time_to_first_token_ms headroom lowest_headroom`,
  ),
  ...typed("Array(String)", "call_request_models call_models"),
  ...typed("Array(Nullable(Float64))", "call_input_tokens call_cached_input_tokens call_output_tokens call_cost_usd"),
  ...typed("Array(Float64)", "call_unpriced"),
  ...histograms(
    "Float32",
    "UInt64",
    "working_ms lag_ms arrival_ms analysis_ms duration_ms time_to_first_token_ms headroom",
  ),
  ...histograms("Float64", "Float64", "working_seconds"),
];

/**
 * All subjects share one table, because each table takes memory in every project. A subject leaves the columns of the
 * others empty. The marks of `rollup-hours.ts` have no `seconds`, and a partition of their own, since every panel reads
 * them all. The months repeat for the same reason as those of the runs.
 */
const ROLLUPS: TableDefinition = {
  name: "rollups",
  columns: COLUMNS.join(", "),
  engine: ["MergeTree"],
  keys: `
    PARTITION BY if(seconds = 0, 0, toYYYYMM(run_hour) % 800)
    ORDER BY (subject, seconds, at)
    SETTINGS index_granularity = 4096, fsync_after_insert = 1, fsync_part_directory = 1`,
  shardBy: "run_hour",
};

export const rollups = (layout: Layout): string[] => createTable(ROLLUPS, layout);
