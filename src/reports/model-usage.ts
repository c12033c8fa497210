/** With a model filter, a run's tokens and cost are those of its calls to the chosen models. */

const CHOSEN = "{model:Array(String)}";
const AMOUNTS = ["input_tokens", "cached_input_tokens", "output_tokens", "cost_usd"];

/** A failed call names only the requested model, so a call is chosen by either name. */
const isChosen = (asked: string, answered: string): string => `(${asked} IN ${CHOSEN} OR ${answered} IN ${CHOSEN})`;

/** For a row of steps: it is a call to a chosen model, or no model call at all. */
export const STEP_PASSES_MODEL_FILTER = `(kind != 'model' OR ${isChosen("request_model", "model")})`;

/** The view's array that names each call's model, for the column `model`. */
export type ModelNames = "call_models" | "call_request_models";

/**
 * A subquery with the columns of `runs`, for the runs that meet `condition`. It needs the parameter `model`. With
 * `dividedBy`, it has the column `model` too, and a row for each name that a chosen call of the run has.
 */
export function usageOfChosenModels(condition: string, dividedBy?: ModelNames): string {
  const chosen = `arrayMap((asked, answered) -> ${isChosen("asked", "answered")}, call_request_models, call_models)`;
  const counted = dividedBy
    ? `arrayMap((is_chosen, name) -> is_chosen AND name = model, ${chosen}, ${dividedBy})`
    : chosen;
  const sum = (column: string) =>
    `arrayReduce('sum', arrayFilter((amount, is_counted) -> is_counted, call_${column}, ${counted}))`;
  const replaced = [
    ...AMOUNTS.map((column) => `${sum(column)} AS ${column}`),
    `${sum("unpriced")} AS unpriced_calls`,
    `least(run.unmetered_calls, ${sum("unmetered")}) AS unmetered_calls`,
  ];
  const names = `arrayDistinct(arrayFilter((name, is_chosen) -> is_chosen, ${dividedBy}, ${chosen}))`;
  return `(SELECT run.* REPLACE (${replaced.join(", ")})${dividedBy ? ", model" : ""}
    FROM (SELECT * FROM runs_with_calls WHERE ${condition}) AS run${dividedBy ? ` ARRAY JOIN ${names} AS model` : ""})`;
}
