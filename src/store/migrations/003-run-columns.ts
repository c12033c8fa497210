import { alterTable, type Layout, localTable } from "../layout.ts";
import { MONTH_COLUMN } from "./003-monthly-runs.ts";

const ATTRIBUTES = ["attributes Map(LowCardinality(String), String) CODEC(ZSTD(1))"];

/** The keys by which runs in different traces find each other. */
const LINKS = [
  "seeks LowCardinality(String)",
  "sought_keys Array(String) CODEC(ZSTD(1))",
  "carried_keys Array(String) CODEC(ZSTD(1))",
  "linked_trace_ids Array(String) CODEC(ZSTD(1))",
  "linked_run_ids Array(String) CODEC(ZSTD(1))",
];

/** What a text search scans. As columns of the run's row, the texts are replaced, erased and backed up with it. */
const TEXTS = [
  "texts Array(String) CODEC(ZSTD(3))",
  "text_kinds Array(LowCardinality(String)) CODEC(ZSTD(1))",
  "text_positions Array(UInt32) CODEC(Delta, ZSTD(1))",
  // It outlasts the texts, and so tells a run whose content has expired from one that was analysed without them (NULL).
  "text_count Nullable(UInt32)",
];

const STEPS = [
  "`step.dependency` Array(LowCardinality(String))",
  "`step.dependency_ms` Array(Nullable(Float64))",
  "`step.dependency_failed` Array(Bool)",
  "`step.service_tier` Array(LowCardinality(String))",
  "`step.cost_is_partial` Array(Bool)",
];

/** The first six have one entry for each distinct problem of the run. The last has one for each finding. */
const PROBLEMS = [
  "problem_ids Array(LowCardinality(String))",
  "problem_labels Array(LowCardinality(String))",
  "problem_blames Array(LowCardinality(String))",
  "problem_names Array(LowCardinality(String))",
  "problem_titles Array(String) CODEC(ZSTD(1))",
  "problem_groupings Array(String) CODEC(ZSTD(1))",
  "finding_problem_ids Array(LowCardinality(String))",
];

/**
 * Each has one JSON object for each reviewed finding of the run. Few runs have any, and every column costs each insert
 * some time, so the fields share two columns. The second holds the texts, which expire as content.
 */
const REVIEWS = ["review_facts Array(String) CODEC(ZSTD(1))", "review_texts Array(String) CODEC(ZSTD(1))"];

const COLUMNS = [...ATTRIBUTES, ...LINKS, ...TEXTS, ...STEPS, ...PROBLEMS, ...REVIEWS];

/**
 * These find the runs that were written since a version, linked runs, and the runs of one conversation or one prompt
 * version. They cover earlier runs once `partitioning/` has copied the table.
 */
const INDEXES = [
  "by_version version TYPE minmax",
  "by_seeks seeks TYPE set(4)",
  "by_linked_run linked_run_ids TYPE bloom_filter(0.001)",
  "by_conversation conversation_id TYPE bloom_filter(0.0001)",
  "by_prompt prompt_hash TYPE bloom_filter(0.001)",
];

/** A compressed block shares nothing with the next, and runs repeat each other's words. */
const LARGE_BLOCKS = `min_compress_block_size = ${4 * 2 ** 20}, max_compress_block_size = ${8 * 2 ** 20}`;

const addColumn = (column: string): string => `ADD COLUMN IF NOT EXISTS ${column}`;
const addIndex = (index: string): string => `ADD INDEX IF NOT EXISTS ${index} GRANULARITY 1`;

/**
 * Runs that were stored earlier have no values in these columns until they are analysed again. The additions share one
 * statement, because each `ALTER` of a table this wide takes about 50 ms, however little it changes.
 */
export function runColumns(layout: Layout): string[] {
  const local = localTable("stored_runs", layout);
  return [
    alterTable(local, [...[MONTH_COLUMN, ...COLUMNS].map(addColumn), ...INDEXES.map(addIndex)], layout),
    alterTable(local, [`MODIFY COLUMN texts MODIFY SETTING ${LARGE_BLOCKS}`], layout),
    ...(layout.cluster ? [alterTable("stored_runs", COLUMNS.map(addColumn), layout)] : []),
  ];
}
