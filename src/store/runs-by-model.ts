/** Builds the views that divide each run's tokens and cost among its models. */

const AMOUNTS = [
  "input_tokens",
  "cached_input_tokens",
  "cache_write_tokens",
  "output_tokens",
  "reasoning_tokens",
  "cost_usd",
] as const;
const COUNTS = ["model_calls", "unpriced_calls", "unmetered_calls"] as const;
const DIVIDED = [...AMOUNTS, ...COUNTS];
type Divided = (typeof DIVIDED)[number];

/** The value of `column` for the steps whose model passes `test`. Only a model call names a model. */
function ofCalls(column: Divided, test: string): string {
  const answeredWith = (missing: string, ...fields: string[]) =>
    `arrayCount((called, error, ${fields.join(", ")}) -> ${test} AND error = '' AND (${missing}),
       step_models, step.error_class, ${fields.map((field) => `step.${field.slice(5)}`).join(", ")})`;
  switch (column) {
    case "model_calls":
      return `arrayCount(called -> ${test}, step_models)`;
    case "unpriced_calls":
      return answeredWith("call_cost_usd IS NULL", "call_cost_usd");
    case "unmetered_calls": {
      // An embedding has no output either, and a stored step does not say which calls were embeddings.
      const missing = "call_input_tokens IS NULL OR call_output_tokens IS NULL";
      return `least(unmetered_calls, ${answeredWith(missing, "call_input_tokens", "call_output_tokens")})`;
    }
    default:
      return `arrayReduce('sum', arrayFilter((amount, called) -> ${test}, step.${column}, step_models))`;
  }
}

/** What no named model accounts for: calls that name none, and agents that report only their own totals. */
function remainder(column: Divided): string {
  const named = ofCalls(column, "called != ''");
  if (column === "cost_usd") return `nullIf(round(cost_usd - ifNull(${named}, 0), 10), 0)`;
  const rest = `toUInt64(${column} - least(${column}, ifNull(${named}, 0)))`;
  return column.endsWith("_calls") ? rest : `nullIf(${rest}, 0)`;
}

const typeOf = (column: Divided): string =>
  column === "cost_usd" ? "Nullable(Float64)" : column.endsWith("_calls") ? "UInt32" : "Nullable(UInt64)";
const SHARE = `Tuple(model String, ${DIVIDED.map((column) => `${column} ${typeOf(column)}`).join(", ")})`;

/**
 * A view with `runColumns` and `model`, and one row for each model of each run. `stepModels` is the array that names
 * each step's model. The remainder has the model `''`, so the rows of a run always add up to the run.
 */
export const runsByModel = (runColumns: string, stepModels: string): string => `
    SELECT
      * EXCEPT (shares) REPLACE (${DIVIDED.map((column) => `share.${column} AS ${column}`).join(", ")}),
      share.model AS model
    FROM (
      WITH
        ${stepModels} AS step_models,
        arrayDistinct(arrayFilter(called -> called != '', step_models)) AS named_models,
        arrayMap(named -> CAST((named, ${DIVIDED.map((column) => ofCalls(column, "called = named")).join(",\n          ")}), '${SHARE}'),
          named_models) AS named_shares,
        CAST(('', ${DIVIDED.map(remainder).join(",\n          ")}), '${SHARE}') AS rest,
        empty(named_models) OR ${DIVIDED.map((_, i) => `ifNull(rest.${i + 2}, 0) != 0`).join(" OR ")} AS has_rest
      SELECT ${runColumns}, arrayResize(arrayPushBack(named_shares, rest), length(named_shares) + has_rest) AS shares
      FROM stored_runs FINAL
    )
    ARRAY JOIN shares AS share`;
