/** Builds the views that divide each run's tokens and cost among its models. */
import { BILLABLE_STEPS } from "../sql/expressions.ts";

const AMOUNTS = [
  "input_tokens",
  "cached_input_tokens",
  "cache_write_tokens",
  "output_tokens",
  "reasoning_tokens",
  "cost_usd",
] as const;
const COUNTS = ["model_calls", "unpriced_calls", "unmetered_calls"] as const;
type Divided = (typeof AMOUNTS | typeof COUNTS)[number];

/** The value of `column` for the steps whose model, `called`, passes `test`. Only a model call names a model. */
function ofCalls(column: Divided, test: string): string {
  switch (column) {
    case "model_calls":
      return `arrayCount(called -> ${test}, step_models)`;
    case "unpriced_calls":
      return `arrayCount(
        (called, billable, cost, is_partial) -> ${test} AND billable AND (cost IS NULL OR is_partial),
        step_models, step_billable, step_cost_usd, step_cost_is_partial)`;
    case "unmetered_calls":
      // An embedding has no output either, and a stored step does not say which calls were embeddings.
      return `least(run.unmetered_calls, arrayCount(
        (called, billable, input, output) -> ${test} AND billable AND (input IS NULL OR output IS NULL),
        step_models, step_billable, step_input_tokens, step_output_tokens))`;
    default:
      return `arrayReduce('sum', arrayFilter((amount, called) -> ${test}, step_${column}, step_models))`;
  }
}

/** What no named model accounts for: calls that name none, and agents that report only their own totals. */
function remainder(column: Divided): string {
  const named = `ifNull(${ofCalls(column, "called != ''")}, 0)`;
  if (column === "cost_usd") return `nullIf(round(run.cost_usd - ${named}, 10), 0)`;
  const rest = `toUInt64(run.${column} - least(run.${column}, ${named}))`;
  return column.endsWith("_calls") ? rest : `nullIf(${rest}, 0)`;
}

/** Most runs have one model and no remainder. They take their totals, and ClickHouse then skips the work on arrays. */
const share = (column: Divided): string =>
  `multiIf(length(row_models) = 1, run.${column}, model = '', ${remainder(column)}, ${ofCalls(column, "called = model")}) AS ${column}`;

const exceedsSteps = (column: Divided, tolerance = 0): string =>
  `ifNull(${column}, 0) > arraySum(arrayMap((amount, called) -> if(called = '', 0, ifNull(amount, 0)), step_${column}, step_models)) + ${tolerance}`;

const HAS_REMAINDER = `empty(named_calls) OR length(named_calls) < model_calls
        OR ${exceedsSteps("input_tokens")} OR ${exceedsSteps("output_tokens")} OR ${exceedsSteps("cost_usd", 1e-9)}`;

/**
 * A view with `runColumns` and `model`, and one row for each model of each run. `stepModels` is the array that names
 * each step's model, and `runModels` has those names once. The remainder has the model `''`, so the rows of a run add
 * up to the run.
 */
export const runsByModel = (runColumns: string, runModels: string, stepModels: string): string => `
    SELECT
      run.* EXCEPT (row_models, step_models, step_billable, step_cost_is_partial, ${AMOUNTS.map((name) => `step_${name}`).join(", ")}, ${[...AMOUNTS, ...COUNTS].join(", ")}),
      model,
      ${[...AMOUNTS, ...COUNTS].map(share).join(",\n      ")}
    FROM (
      WITH arrayFilter(called -> called != '', step_models) AS named_calls
      SELECT ${runColumns},
        ${stepModels} AS step_models,
        ${BILLABLE_STEPS} AS step_billable,
        step.cost_is_partial AS step_cost_is_partial,
        ${AMOUNTS.map((name) => `step.${name} AS step_${name}`).join(", ")},
        arrayResize(CAST(${runModels}, 'Array(String)'), length(${runModels}) + (${HAS_REMAINDER})) AS row_models
      FROM stored_runs FINAL
    ) AS run
    ARRAY JOIN row_models AS model`;
